"""The way to a server: proxies, certificate authorities, and what it means when the way is shut."""

import ipaddress
import os
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.request import getproxies_environment

import aiohttp
from yarl import URL

from evald.engine.connector import QueueingConnector
from evald.errors import InputError
from evald.study.endpoints import is_loopback
from evald.wire.messages import Cause, Failure

_AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CONNECT_SECONDS = 30
_KEEPALIVE_SECONDS = 60


def proxy_for(url: URL) -> URL | None:
    proxies = getproxies_environment()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or any(_exempts(entry, url) for entry in proxies.get("no", "").split(",")):
        return None
    address = proxies[scheme].strip()
    try:
        proxy = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        proxy = URL()
    usable = proxy.scheme in ("http", "https") and proxy.host
    # What is meant for this machine never leaves it.
    if is_loopback(url.host) and not (usable and is_loopback(proxy.host)):
        return None
    if not usable:
        raise InputError(
            f"{scheme.upper()}_PROXY must be an http or https address, such as http://proxy:3128"
        )
    return proxy


def _exempts(entry: str, url: URL) -> bool:
    """Whether one entry of NO_PROXY covers the URL. The standard library knows no address ranges."""
    entry, host = entry.strip().lower().removesuffix(f":{url.port}"), url.host or ""
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    domain = entry.lstrip("*.")
    return entry == "*" or bool(domain and f".{host}".endswith(f".{domain}"))


def _trust() -> ssl.SSLContext:
    context = ssl.create_default_context()  # reads SSL_CERT_DIR
    for path, variable in {os.environ.get(name): name for name in _AUTHORITY_VARIABLES}.items():
        if not path:
            continue
        try:
            context.load_verify_locations(*((None, path) if Path(path).is_dir() else (path,)))
        except OSError as error:
            raise InputError(
                f"{variable} names {path}, which gives no certificates: {error.strerror}"
            ) from None
    context.set_alpn_protocols(["http/1.1"])
    return context


def _kept_alive(address: aiohttp.AddrInfoType) -> socket.socket:
    """A model can think in silence for longer than a firewall remembers an idle connection."""
    sock = socket.socket(*address[:3])
    with suppress(OSError):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if idle := getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", None):
            sock.setsockopt(socket.IPPROTO_TCP, idle, _KEEPALIVE_SECONDS)
    return sock


class Network:
    """Reads the environment once. aiohttp would for every request, and would add logins from netrc."""

    def __init__(self, url: URL) -> None:
        self._origin = url.origin()
        self._proxy = proxy_for(url)
        self._trust = _trust() if "https" in (url.scheme, self._proxy and self._proxy.scheme) else None

    def open_session(self) -> aiohttp.ClientSession:
        """It has no headers of its own, since aiohttp shows those to the proxy."""
        return aiohttp.ClientSession(
            connector=QueueingConnector(limit=0, ssl=self._trust or True, socket_factory=_kept_alive),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        )

    def failure(self, error: Exception) -> Failure:
        """The error's own text is left out: it can hold the URL's query or the proxy's password."""
        where = f"{self._origin} through the proxy {self._proxy.origin()}" if self._proxy else self._origin
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = getattr(error.certificate_error, "verify_message", "it cannot be verified")
            return Failure(
                Cause.ENDPOINT_UNUSABLE,
                f"the certificate of {where} is not trusted ({why}). If a private authority signed it, "
                "set SSL_CERT_FILE to that authority's certificate",
            )
        if isinstance(error, aiohttp.ClientConnectorSSLError) and "EOF" not in str(error.os_error):
            why = getattr(error.os_error, "reason", None)
            return Failure(
                Cause.ENDPOINT_UNUSABLE if why == "WRONG_VERSION_NUMBER" else Cause.UNREACHABLE,
                f"no TLS connection to {where} ({why}). Check whether its address should start with http://",
            )
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return Failure(
                Cause.UNREACHABLE if error.status >= 500 else Cause.ENDPOINT_UNUSABLE,
                f"cannot connect to {where}, which said HTTP {error.status}. Check HTTPS_PROXY and NO_PROXY",
            )
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return Failure(Cause.UNREACHABLE, f"cannot connect to {where}")
        return Failure(Cause.TRANSIENT, f"the connection broke ({type(error).__name__})", maybe_billed=True)
