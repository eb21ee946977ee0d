import math

import pytest

from pointer_tsp.support import threads


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"a/cpu.max": "100000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("3:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "500", "cpu/cpu.cfs_period_us": "1000"}, 0.5),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "1000"}, math.inf),
    ],
)
def test_a_containers_quota_is_read(tmp_path, groups, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert threads.cpu_quota(tmp_path) == quota


def test_half_a_cores_time_gets_one_thread(monkeypatch):
    monkeypatch.setattr(threads, "cpu_quota", lambda: 0.5)
    assert threads.usable_cores() == 1
