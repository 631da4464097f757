"""Proxies and private certificate authorities, all on loopback."""

import base64
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import orjson
import pytest
import trustme
from yarl import URL

from evald.engine.network import proxy_for
from evald.errors import InputError
from evald.wire.messages import Cause
from tests.wire.calls import origin, request, send, send_all
from tests.wire.vendors import TEXT, chat

AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class Answers(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body = orjson.dumps(chat())
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        self.server.seen.append(self.headers)


class Tunnels(Answers):
    def do_CONNECT(self):
        if "Proxy-Authorization" not in self.headers:
            self.send_error(407)
            return
        self.send_response(200)
        self.end_headers()
        with socket.create_connection(("127.0.0.1", URL(f"//{self.path}").port)) as onward:
            threading.Thread(target=pump, args=(onward, self.connection), daemon=True).start()
            pump(self.connection, onward)


def pump(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


@pytest.fixture
def serve(monkeypatch):
    for name in (*AUTHORITY_VARIABLES, "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    started = []

    def serve(handler, context=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.seen = []
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server

    yield serve
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def secure(serve, tmp_path):
    """A TLS server whose certificate is signed by the authority in `authority.pem`."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server = serve(Answers, context)
    server.send = lambda: send_all("local", f"https://127.0.0.1:{server.server_port}/v1", [request()])[0]
    return server


def test_an_untrusted_certificate_stops_the_endpoint(secure):
    failure = secure.send()
    assert failure.cause is Cause.ENDPOINT_UNUSABLE and "SSL_CERT_FILE" in str(failure)
    assert not secure.seen


@pytest.mark.parametrize("variable", AUTHORITY_VARIABLES)
def test_a_private_authority_is_trusted(secure, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(tmp_path / "authority.pem"))
    assert secure.send().reply.text == TEXT
    monkeypatch.setenv(variable, str(tmp_path / "mistyped.pem"))
    with pytest.raises(InputError, match=variable):
        secure.send()


def test_https_to_a_plain_port_says_so(server):
    [failure] = send_all("local", server.url.replace("http:", "https:"), [request()])
    assert "http://" in str(failure)


def test_a_tunnel_gets_its_own_login_and_never_the_key(secure, serve, tmp_path, monkeypatch):
    proxy = serve(Tunnels)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("EVALD_LOCAL_API_KEY", "the-secret")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@127.0.0.1:{proxy.server_port}")
    assert secure.send().reply.text == TEXT
    assert proxy.seen[0]["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    assert "the-secret" not in str(proxy.seen[0])
    assert "Proxy-Authorization" not in secure.seen[0]

    monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.server_port}")
    failure = secure.send()
    assert failure.cause is Cause.ENDPOINT_UNUSABLE and "407" in str(failure)


def test_plain_http_goes_through_the_proxy_unless_exempt(server, serve, monkeypatch):
    proxy = serve(Answers)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
    send(server)
    assert (len(proxy.seen), len(server.calls)) == (1, 0)
    monkeypatch.setenv("NO_PROXY", "example.invalid, 127.0.0.1")
    send(server)
    assert (len(proxy.seen), len(server.calls)) == (1, 1)


@pytest.mark.parametrize(
    ("url", "exempt", "direct"),
    [
        ("http://gpu.lab.invalid", ".lab.invalid", True),
        ("http://gpu.lab.invalid:81", "LAB.invalid:81", True),
        ("http://gpu.lab.invalid", "lab.invalid:81", False),
        ("http://otherlab.invalid", "lab.invalid", False),
        ("http://192.0.2.7", "192.0.2.0/24", True),
        ("http://lab.invalid", "*", True),
        ("http://lab.invalid", "", False),
        ("http://localhost:11434", "", True),
    ],
)
def test_which_addresses_skip_the_proxy(monkeypatch, url, exempt, direct):
    monkeypatch.setenv("ALL_PROXY", "http://proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert (proxy_for(URL(url)) is None) == direct


def test_a_socks_proxy_is_refused_not_skipped(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "socks5://proxy.invalid")
    with pytest.raises(InputError, match="HTTPS_PROXY"):
        proxy_for(URL("https://lab.invalid"))


def test_netrc_is_not_read(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    send_all("local", origin(server), [request()])
    assert "Authorization" not in server.calls[0].headers
