"""Measure whether a language model's stated confidence can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING

from evald.errors import EvaldError, InputError, RunConflictError, RunLockedError, StorageError
from evald.version import __version__

if TYPE_CHECKING:
    from evald.api import arun, load, reextract, run
    from evald.extraction import extract
    from evald.remedy.calibration import calibrate
    from evald.remedy.calibrator import load_calibrator
    from evald.remedy.gating import gate
    from evald.report.api import compare, summarize
    from evald.stats import score
    from evald.store.importing import import_replies
    from evald.tuning.api import tune

__all__ = [
    "EvaldError",
    "InputError",
    "RunConflictError",
    "RunLockedError",
    "StorageError",
    "__version__",
    "arun",
    "calibrate",
    "compare",
    "extract",
    "gate",
    "import_replies",
    "load",
    "load_calibrator",
    "reextract",
    "run",
    "score",
    "summarize",
    "tune",
]

# Loaded on first use, so that no command pays for aiohttp, polars or numba unless it needs them.
_HOMES = {
    "arun": "evald.api",
    "calibrate": "evald.remedy.calibration",
    "compare": "evald.report.api",
    "extract": "evald.extraction",
    "gate": "evald.remedy.gating",
    "import_replies": "evald.store.importing",
    "load": "evald.api",
    "load_calibrator": "evald.remedy.calibrator",
    "reextract": "evald.api",
    "run": "evald.api",
    "score": "evald.stats",
    "summarize": "evald.report.api",
    "tune": "evald.tuning.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'evald' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_HOMES[name]), name)
        return value

    def __dir__() -> list[str]:
        return __all__
