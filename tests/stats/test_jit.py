"""Where the compiled kernel is kept, and what happens when it cannot be."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numba
import numpy as np
import pytest

import evald
from evald.stats import jit

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")

SCORE = "evald.score([0.1, 0.8, 0.8, 0.9], [0, 1, 0, 1], groups=['a', 'b', 'a', 'c'])"


def double(values):
    values[0] *= 2


def load_kernel():
    """Compile `double` as a new process would, and say whether it came from a cache."""
    kernel = jit.compiled("void(f8[::1])")(double)
    values = np.ones(1)
    kernel(values)
    assert values[0] == 2
    return bool(kernel.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The only place offered for a cache."""
    folder = tmp_path / "parent" / "kernels"
    monkeypatch.setattr(jit, "_cache_folders", lambda: [folder])
    return folder


def test_a_damaged_cache_is_replaced(folder):
    setting = numba.config.CACHE_DIR
    assert [load_kernel(), load_kernel()] == [False, True]
    for suffix in ("nbi", "nbc"):
        next(folder.rglob(f"*.{suffix}")).write_bytes(b"torn")
        assert [load_kernel(), load_kernel()] == [False, True]
    assert setting == numba.config.CACHE_DIR


@pytest.mark.parametrize("opened", [".", ".."])
def test_a_cache_that_others_could_replace_is_not_loaded(folder, opened):
    load_kernel()
    (folder / opened).chmod(0o777)
    assert not load_kernel()


def test_a_cache_behind_a_link_is_not_loaded(folder):
    load_kernel()
    folder.symlink_to(folder.rename(folder.with_name("elsewhere")))
    assert not load_kernel()


def test_another_users_cache_is_not_loaded(folder, monkeypatch):
    load_kernel()
    monkeypatch.setattr(jit, "_USER", os.geteuid() + 1)
    assert not load_kernel()


def test_the_kernel_runs_with_nowhere_to_keep_it(folder):
    folder.parent.write_text("a file, where a folder is needed")
    assert not load_kernel()


def test_a_read_only_install_with_a_read_only_home_compiles_once_and_scores_alike():
    # Root obeys file modes only once it has given up its capabilities.
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if unprivileged and (
        not shutil.which("setpriv") or subprocess.run([*unprivileged, "true"], capture_output=True).returncode
    ):
        pytest.skip("root cannot drop its capabilities here")
    with tempfile.TemporaryDirectory() as scratch:
        site, shared = Path(scratch, "site"), Path(scratch, "tmp")
        shutil.copytree(Path(evald.__file__).parent, site / "evald", ignore=shutil.ignore_patterns("__py*"))
        for path in [site, *site.rglob("*")]:
            path.chmod(0o555)
        shared.mkdir()
        shared.chmod(0o1777)
        program = (
            "import evald, evald.stats.bootstrap as module;"
            f"print(module.__file__, len(module._accumulate.stats.cache_hits), {SCORE}, sep='\\n')"
        )
        environment = {k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
        environment |= {"HOME": str(site), "TMPDIR": str(shared), "PYTHONPATH": str(site)}
        for hits in "01":
            environment["NUMBA_NUM_THREADS"] = environment["OMP_NUM_THREADS"] = str(1 + int(hits))
            command = [*unprivileged, sys.executable, "-c", program]
            done = subprocess.run(command, env=environment, cwd=site, capture_output=True, text=True)
            expected = [str(site / "evald/stats/bootstrap.py"), hits, repr(eval(SCORE))]
            assert done.stdout.splitlines() == expected, done.stderr
        assert not list(site.rglob("*.nb?"))
        assert [path.stat().st_mode & 0o777 for path in shared.iterdir()] == [0o700]
