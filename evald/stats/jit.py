"""Compile a Numba kernel once, and keep it where no other user could plant code in its place."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., None])

# Windows has no user ids or modes; there the cache and temporary folders are private by default.
_USER = os.geteuid() if hasattr(os, "geteuid") else None


def compiled(signature: str) -> Callable[[Kernel], Kernel]:
    """Compile now, for this one signature. A cache that cannot be used costs time and nothing else."""

    def build(function: Kernel) -> Kernel:
        folder = next(filter(_claim, _cache_folders()), None)
        if folder is not None:
            # A cache is a pickle, so a damaged one can raise anything.
            with suppress(Exception):
                return cast(Kernel, _compile_cached(function, signature, folder))
        return cast(Kernel, numba.njit(signature, nogil=True)(function))

    return build


def _compile_cached(function: Kernel, signature: str, folder: Path) -> object:
    # Numba reads this setting as it wraps a function. The host program's kernels keep their own place.
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        kernel: Any = numba.njit(cache=True, nogil=True)(function)
    finally:
        config.CACHE_DIR = previous
    try:
        kernel.compile(signature)
    except Exception:
        kernel.recompile()  # Empties the cache's index, so that the damage is paid for once.
        kernel.compile(signature)
    kernel.disable_compile()
    return kernel


def _cache_folders() -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "evald")
    yield Path(__file__).parent / "__pycache__" / "kernels"
    with suppress(RuntimeError):  # No home folder.
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "evald", "kernels")
    with suppress(OSError):  # No temporary folder.
        yield Path(tempfile.gettempdir(), f"evald-kernels-{_USER}")


def _claim(folder: Path) -> bool:
    """Create the folder if need be, and say whether this user, and no other, can write there."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if _USER is not None and not _is_private(folder):
            return False
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _is_private(folder: Path) -> bool:
    child = folder.lstat()
    if not stat.S_ISDIR(child.st_mode) or child.st_uid != _USER or child.st_mode & 0o077:
        return False
    for parent in map(Path.stat, folder.resolve().parents):
        # In a folder open to all, only the sticky bit stops others from swapping what is ours.
        protected = parent.st_mode & stat.S_ISVTX and child.st_uid in (_USER, 0)
        if parent.st_mode & stat.S_IWOTH and not protected:
            return False
        child = parent
    return True
