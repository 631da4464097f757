"""Regular expressions that compile on first use: all of them take 100 ms, and most replies need few."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pattern = re.compile
else:

    class pattern:
        """Stands in for a compiled pattern. A method, once used, is the compiled pattern's own."""

        def __init__(self, source: str) -> None:
            self._source = source

        def __getattr__(self, name: str) -> object:
            method = getattr(re.compile(self._source), name)
            setattr(self, name, method)
            return method
