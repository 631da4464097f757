"""Backends that run in Ray actors. Limits, the spending cap, retries and the journal stay with the driver."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evald.engine.cluster.fleet import Fleet


async def join_cluster(address: str, notify: Callable[[str], None]) -> "Fleet":
    """Raises InputError if the cluster cannot be used."""
    from evald.engine.cluster.joining import join

    await join(address)
    from evald.engine.cluster.fleet import Fleet

    return Fleet(notify)
