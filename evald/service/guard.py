"""Who may call: only a holder of the token, and in a browser only the daemon's own page."""

import hashlib
import hmac
import socket
from collections.abc import Iterable
from ipaddress import ip_address

from aiohttp import web
from yarl import URL

from evald.service.problems import Refusal


class Guard:
    def __init__(self, token: str, host: str, public_urls: Iterable[str]) -> None:
        self._digest = _digest(token)
        public = [URL(address) for address in public_urls]
        self._origins = {_origin(url) for url in public}
        self._names = {
            "localhost",
            host.lower(),
            socket.gethostname().lower(),
            *(url.raw_host for url in public),
        }

    def check_host(self, request: web.Request) -> None:
        """A site can point a name of its own at this machine, but not a bare address."""
        name = _parsed(f"http://{request.headers.get('Host', 'localhost')}").raw_host or ""
        if name not in self._names and not _is_address(name):
            raise Refusal(403, "the daemon is not known by this host name; add it to server.public_urls")

    def check_origin(self, request: web.Request) -> None:
        if (origin := request.headers.get("Origin")) is not None:
            own = _origin(_parsed(f"http://{request.headers.get('Host', '')}"))
            allowed = bool((given := _origin(_parsed(origin)))[1]) and given in (own, *self._origins)
        else:
            allowed = request.headers.get("Sec-Fetch-Site") not in ("cross-site", "same-site")
        if not allowed:
            raise Refusal(403, "calls from another site are refused; a proxy belongs in server.public_urls")

    def check_token(self, request: web.Request) -> None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        # Digests have one length, so the comparison's time tells nothing of the token's.
        if not (hmac.compare_digest(_digest(token.strip()), self._digest) and scheme.lower() == "bearer"):
            raise Refusal(401, "send the daemon's token in the header `Authorization: Bearer TOKEN`")


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogateescape")).digest()


def _parsed(address: str) -> URL:
    try:
        url = URL(address)
        return url if url.port and url.user is None else URL()
    except (ValueError, IndexError):
        return URL()


def _origin(url: URL) -> tuple[str, str | None, int | None]:
    return url.scheme, url.raw_host, url.port


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
