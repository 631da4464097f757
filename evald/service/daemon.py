"""The daemon's life, from its start to a signal."""

import asyncio
import logging
import os
import re
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path

from aiohttp import web
from yarl import URL

from evald.engine.loop import run_blocking
from evald.errors import InputError
from evald.service.app import build_app
from evald.service.banks import expire_banks
from evald.service.config import Config, read_config
from evald.service.context import Service
from evald.service.folder import DataFolder
from evald.service.garbage import collect_seldom
from evald.service.guard import Guard
from evald.service.logs import json_logs
from evald.service.names import TOKEN_FILE, TOKEN_VARIABLE
from evald.study.endpoints import is_loopback

_THREADS = 16  # they wait on the disk
# The event loop gives up the GIL at each journal write. While a thread replays a large journal, it would
# wait the usual 5 ms to get it back every time.
_SWITCH_SECONDS = 0.0002
_CALLS_GRACE_SECONDS = 3
_KEEP_ALIVE_SECONDS = 120  # longer than a proxy's usual 60, so that the proxy closes first
_SWEEP_SECONDS = 600
_SHORT_TOKEN = 16

log = logging.getLogger("evald.service")


def serve(
    config_file: Path | None, folder: Path, host: str, port: int, announce: Callable[[str], None]
) -> None:
    config, data = read_config(config_file), DataFolder(folder)
    if not host.strip():
        raise InputError("--host is empty; give an address, such as 127.0.0.1")
    with data.claimed(), json_logs():
        given = os.environ.get(TOKEN_VARIABLE, "").strip()
        token = given or data.stored_token()
        source = TOKEN_VARIABLE if given else str(data.root / TOKEN_FILE)
        if not re.fullmatch("[ -~]+", token):
            raise InputError(f"the token in {source} must be printable ASCII on one line")
        if len(token) < _SHORT_TOKEN:
            log.warning(f"the token in {source} is short enough to guess")

        def listening(url: str) -> None:
            data.announce(url)
            announce(f"evald is listening at {url}\nIts token is in {source}, and its runs in {data.runs}")

        sys.setswitchinterval(_SWITCH_SECONDS)
        run_blocking(
            _serve(config, data, Guard(token, host, config.server.public_urls), host, port, listening)
        )


async def _serve(
    config: Config, data: DataFolder, guard: Guard, host: str, port: int, listening: Callable[[str], None]
) -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    async with aclosing(Service(config, data)) as service:

        def on_signal() -> None:
            service.runs.abandon() if service.closing.is_set() else service.closing.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, on_signal)
        runner = web.AppRunner(
            build_app(service, guard),
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=_KEEP_ALIVE_SECONDS,
            shutdown_timeout=_CALLS_GRACE_SECONDS,
        )
        await runner.setup()
        try:
            url = await _listen(runner, host, port)
            service.runs.recover()
            _log_start(service, url)
            listening(str(url))
            collect_seldom()
            await _sweep_until_closing(service)
        finally:
            await _shut_down(service, runner)


async def _listen(runner: web.AppRunner, host: str, port: int) -> URL:
    try:
        await web.TCPSite(runner, host, port, backlog=1024).start()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    address, port = runner.addresses[0][:2]
    if address in ("0.0.0.0", "::") or not is_loopback(address):
        log.warning(
            "other machines can reach the daemon; without a TLS proxy, the token travels in the clear"
        )
    return URL.build(
        scheme="http", host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address), port=port
    )


def _log_start(service: Service, url: URL) -> None:
    offers, config = service.catalog.offers.values(), service.catalog.config
    ready = [offer.name for offer in offers if offer.ready]
    log.info("listening", extra={"fields": {"url": str(url), "endpoints": ready}})
    for offer in offers:
        if offer.problem and (offer.has_key or offer.name in config.endpoints or offer.models):
            log.warning(f"the endpoint {offer.name} is not ready: {offer.problem}")
    if not ready:
        log.warning("no endpoint is ready: set a provider's key, or name a server in --config")


async def _sweep_until_closing(service: Service) -> None:
    closing = asyncio.ensure_future(service.closing.wait())
    while not closing.done():
        try:
            async with service.runs.lock("banks"):
                await asyncio.to_thread(expire_banks, service.data)
        except Exception:
            log.exception("old uploads could not be removed")
        await asyncio.wait([closing], timeout=_SWEEP_SECONDS)


async def _shut_down(service: Service, runner: web.AppRunner) -> None:
    """Replies in flight are paid for, so they get `shutdown_seconds`, or until a second signal."""
    service.closing.set()
    service.runs.drain()
    impatience = asyncio.get_running_loop().call_later(service.limits.shutdown_seconds, service.runs.abandon)
    await runner.cleanup()
    await service.runs.idle()
    impatience.cancel()
    log.info("stopped")
