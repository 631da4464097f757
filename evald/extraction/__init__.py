"""Read the chosen option and the stated confidence from a reply, by rules. When unsure, read nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evald.extraction.reply import Extraction, extract
else:
    # Loaded on first use, so that `evald.extraction.scales` costs the command line nothing.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'evald.extraction' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module("evald.extraction.reply"), name)
        return value


__all__ = ["Extraction", "extract"]
