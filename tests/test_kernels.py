import importlib
import sys
from pathlib import Path

import pytest

from pointer_tsp.support import kernels

HEAD = "from pointer_tsp.support.kernels import kernel\n"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Import a small package afresh and call its kernel. Returns (result, was it compiled)."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(kernels.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    Path("toy").mkdir()
    Path("toy/inner.py").write_text("STEP = 1")
    Path("toy/other.py").write_text("")
    Path("toy/outer.py").write_text(
        f"{HEAD}from toy.inner import STEP\n@kernel\ndef step(x): return x + STEP"
    )

    def run():
        for name in ("toy", "toy.inner", "toy.outer"):
            sys.modules.pop(name, None)
        for memo in (kernels._source_digest, kernels._read_module, kernels._say_once):
            memo.cache_clear()
        step = importlib.import_module("toy.outer").step
        return step(10), bool(step.stats.cache_misses)

    return run


def test_only_a_change_in_what_a_kernel_imports_compiles_it_again(run, caplog, monkeypatch):
    monkeypatch.setattr(kernels, "log", kernels.logging.getLogger("toy"))
    caplog.set_level("INFO", "toy")
    assert run() == (11, True)
    assert "Compiling" in caplog.text
    caplog.clear()
    Path("toy/other.py").write_text("STEP = 5")
    assert run() == (11, False)
    assert not caplog.text
    Path("toy/inner.py").write_text("STEP = 2")
    assert run() == (12, True)


@pytest.mark.parametrize("size", [0, 500])
def test_a_file_that_is_cut_off_is_made_again(run, size):
    run()
    (path,) = Path("cache").rglob("*.bin")
    path.write_bytes(path.read_bytes()[:size])
    assert [run(), run()] == [(11, True), (11, False)]


def test_where_the_folder_cannot_be_made_a_private_temporary_one_serves(run):
    Path("cache").write_text("a file")
    assert [run(), run()] == [(11, True), (11, False)]
    (folder,) = Path().glob("pointer_tsp-*")
    folder.chmod(0o777)  # now anybody could have put code there
    assert run() == (11, True)
