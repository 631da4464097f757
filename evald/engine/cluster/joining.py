"""Making this process a driver of a running Ray cluster."""

import asyncio
import logging
import os
import re
import socket
from importlib.util import find_spec

from evald.errors import InputError

_CONNECT_SECONDS = 5
# Ray reads these as it is imported.
_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would answer SIGTERM with a stack dump
    # Left alone, it tries a wrong address for minutes.
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": str(_CONNECT_SECONDS),
    "RAY_GCS_SERVER_REQUEST_TIMEOUT_SECONDS": "10",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run` it would upload the working folder
}
_ADVICE = "Give the HOST:PORT that `ray start --head` printed, and run evald on one of the cluster's nodes"

_joined: dict[str, str] = {}  # each address as it was given, with Ray's name for it


async def join(address: str) -> None:
    """The process stays connected until it ends, since other runs may share the connection."""
    if find_spec("ray") is None:
        raise InputError("--ray needs the extra 'ray'. In evald's source folder, run: pip install \".[ray]\"")
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # Off the main thread, Ray also leaves the signal handlers alone.
    await asyncio.to_thread(_join, address)


def _join(address: str) -> None:
    if address != "auto":
        _check_listening(address)
    import ray

    if ray.is_initialized():
        current = ray.get_runtime_context().gcs_address
        if address != "auto" and _joined.get(address, address) != current:
            raise InputError(f"this process is connected to Ray at {current}; call ray.shutdown() first")
        return
    if address == "auto" and (configured := os.environ.get("RAY_ADDRESS", "auto")) not in ("", "auto"):
        _check_listening(configured)
    try:
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False, ignore_reinit_error=True)
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"cannot join the Ray cluster at {address} ({cause}). {_ADVICE}") from None
    _joined[address] = ray.get_runtime_context().gcs_address


def _check_listening(address: str) -> None:
    parts = re.fullmatch(r"\[?([\w.:-]+)\]?:(\d{1,5})", address)
    if not parts or int(parts[2]) > 65535:
        raise InputError(f"--ray takes HOST:PORT or auto, not {address!r}. {_ADVICE}")
    try:
        socket.create_connection((parts[1], int(parts[2])), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError):
        raise InputError(f"no Ray cluster answers at {address}. {_ADVICE}") from None
