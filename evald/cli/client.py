"""Talking to a daemon, for `evald submit`, `status` and `cancel`."""

import json
import os
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import click

from evald.errors import EvaldError, InputError
from evald.service.names import (
    ADDRESS_FILE,
    DEFAULT_DATA,
    DEFAULT_HOST,
    DEFAULT_PORT,
    TOKEN_FILE,
    TOKEN_VARIABLE,
)
from evald.text import printable

_TIMEOUT_SECONDS = 900  # a submission is answered once all its questions have been read
_PATIENCE_SECONDS = 60


class Unreachable(EvaldError):
    """No answer came from the daemon itself, though a proxy may have given one."""


class Client:
    """It follows no redirect and uses no proxy, so the token goes to the given address alone."""

    def __init__(self, url: str | None, data: Path) -> None:
        own = _first_line(data / ADDRESS_FILE)
        self.url = (url or own or f"http://{DEFAULT_HOST}:{DEFAULT_PORT}").rstrip("/")
        try:
            self._address = address = urlsplit(self.url)
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable or address.username or address.query:
            raise InputError("--url must be the daemon's address alone, such as https://evald.example.org")
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not self._token and self.url.replace("localhost", DEFAULT_HOST) == own:
            self._token = _first_line(data / TOKEN_FILE)
        if not (self._token and self._token.isascii() and self._token.isprintable()):
            raise InputError(
                f"set {TOKEN_VARIABLE} to the daemon's token, or give --data the folder of a daemon that "
                "is running on this machine"
            )

    def call(self, method: str, path: str, body: bytes | None = None, key: str | None = None) -> Any:
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        headers = {"Authorization": f"Bearer {self._token}"} | (
            {"Idempotency-Key": quote(key)} if key else {}
        )
        connect = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        try:
            with closing(connect(self._address.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
                connection.request(method, self._address.path + path, body, headers)
                response = connection.getresponse()
                content = response.read()
        except (OSError, HTTPException, UnicodeError) as error:
            raise Unreachable(f"no daemon answers at {self.url}: {printable(str(error))}") from None
        try:
            answer = json.loads(content)
            if response.status < 300:
                return answer
            detail = printable(answer["detail"])
        except (ValueError, KeyError, TypeError):
            raise Unreachable(f"{self.url} answered {response.status}, and not as evald does") from None
        if response.status == 401:
            detail = f"the daemon at {self.url} has another token; check {TOKEN_VARIABLE}"
        raise (EvaldError if response.status == 429 or response.status >= 500 else InputError)(detail)

    def persist(self, attempt: Callable[[], Any]) -> Any:
        """Outlast a restart of the daemon. The attempt must be harmless to repeat."""
        from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

        unreachable = retry_if_exception_type(Unreachable)
        patience = stop_after_delay(_PATIENCE_SECONDS)
        return Retrying(retry=unreachable, stop=patience, wait=wait_fixed(1), reraise=True)(attempt)

    def run(self, run_id: str, verb: str = "") -> dict[str, Any]:
        """A run's status, after the verb if there is one."""
        path = f"/v1/runs/{quote(run_id.strip() or ' ', safe='', errors='replace')}"
        status: dict[str, Any] = self.call("POST", f"{path}/{verb}") if verb else self.call("GET", path)
        return status


def _first_line(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def client_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --url and --data. They reach the command as `client`."""

    @click.option("--url", metavar="URL", envvar="EVALD_URL", show_envvar=True, help="The daemon's address.")
    @click.option(
        "--data",
        metavar="FOLDER",
        type=click.Path(path_type=Path),
        default=DEFAULT_DATA,
        show_default=True,
        help=f"A local daemon's data folder, in place of --url and {TOKEN_VARIABLE}.",
    )
    @wraps(command)
    def with_client(*arguments: Any, url: str | None, data: Path, **others: Any) -> Any:
        return command(*arguments, client=Client(url, data), **others)

    return with_client
