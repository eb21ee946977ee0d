import importlib
import os
import sys
from pathlib import Path

import numba
import pytest

from pointer_tsp.support import kernels

HEAD = "from pointer_tsp.support.kernels import kernel\n"


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Import a small package afresh and call its kernel. Returns (result, was it compiled)."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(kernels.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(kernels, "log", kernels.logging.getLogger("toy"))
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
        for memo in (kernels._cache_folder, kernels._read_module, kernels._say_once):
            memo.cache_clear()
        step = importlib.import_module("toy.outer").step
        return step(10), bool(step.stats.cache_misses)

    yield run
    monkeypatch.undo()
    numba.config.reload_config()  # from the environment as it was
    kernels._cache_folder.cache_clear()


def test_only_a_change_in_what_a_kernel_imports_compiles_it_again(run, caplog):
    caplog.set_level("INFO", "toy")
    assert run() == (11, True)
    assert "Compiling" in caplog.text
    caplog.clear()
    Path("toy/other.py").write_text("STEP = 5")
    assert run() == (11, False)
    assert not caplog.text
    Path("toy/inner.py").write_text("STEP = 2")
    assert run() == (12, True)


def test_code_with_bounds_checks_is_kept_apart_from_code_without(run, monkeypatch):
    for checks, compiled in ("0", True), ("1", True), ("0", False):
        monkeypatch.setenv("NUMBA_BOUNDSCHECK", checks)
        numba.config.reload_config()
        assert run() == (11, compiled)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_is_cut_off_is_made_again(run, suffix, share):
    run()
    (path,) = Path("cache").rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)].rstrip(b"."))
    assert [run(), run()] == [(11, True), (11, False)]


def test_a_host_programs_cache_folder_is_left_alone(run, monkeypatch):
    numba.config.reload_config()
    monkeypatch.setattr(numba.config, "CACHE_DIR", "host")
    assert [run(), run()] == [(11, True), (11, False)]
    assert numba.config.CACHE_DIR == "host"
    assert not Path("host").exists()


@pytest.mark.skipif(not hasattr(numba.config, "CACHE_LOCATOR_CLASSES"), reason="an older Numba")
def test_a_host_program_that_overrules_the_folder_gets_no_stale_code(run, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_LOCATOR_CLASSES", "InTreeCacheLocator")
    numba.config.reload_config()
    run()
    Path("toy/inner.py").write_text("STEP = 2")
    assert run() == (12, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other folders")
def test_the_default_is_the_users_cache_and_never_the_install(run, monkeypatch, tmp_path):
    monkeypatch.delenv("NUMBA_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    run()
    assert [path.parts[:2] for path in Path().rglob("*.nbc")] == [("home", "pointer_tsp")]


def test_without_a_folder_every_run_compiles_and_says_what_to_do(run, caplog):
    Path("cache").write_text("a file")
    assert [run(), run()] == [(11, True), (11, True)]
    assert "set NUMBA_CACHE_DIR" in caplog.text


def test_a_read_only_folder_is_still_read(run, monkeypatch, caplog, tmp_path):
    def refusing(dir):  # the modes of files would not stop root
        if Path(dir).is_relative_to(tmp_path / "cache"):
            raise PermissionError
        return usual(dir=dir)

    run()
    usual = kernels.tempfile.TemporaryFile
    monkeypatch.setattr(kernels.tempfile, "TemporaryFile", refusing)
    assert run() == (11, False)
    assert "NUMBA_CACHE_DIR" not in caplog.text


def test_code_from_another_source_is_deleted_once_it_is_old(run):
    run()
    (first,) = Path("cache/pointer_tsp").iterdir()
    Path("toy/inner.py").write_text("STEP = 2")
    run()
    assert first.exists()
    os.utime(first, (0, 0))
    assert run() == (12, False)
    assert not first.exists()
