"""Changes that outlast a power cut. They block, so the event loop calls them through a thread."""

import os
from pathlib import Path

from evald.store.layout import replacing, storage_error


def write_durably(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
    sync_folder(path.parent)


def move_durably(source: Path, target: Path) -> None:
    try:
        source.rename(target)
    except OSError as error:
        raise storage_error(target, error) from None
    for folder in (target.parent, source.parent):
        sync_folder(folder)


def sync_folder(folder: Path) -> None:
    """A new name is on the disk only once its folder is."""
    try:
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        raise storage_error(folder, error) from None
