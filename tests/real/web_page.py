"""For the web page's tests: a person at a browser, and a network that can be cut."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from weakref import WeakSet

from playwright.sync_api import expect

from tests.support.daemon import TOKEN

_PATIENCE_MS = 120_000
expect.set_options(timeout=_PATIENCE_MS)


class Visitor:
    """A fresh browser profile. Use it in a `with`, which checks all that the page sent and logged."""

    def __init__(self, browser, url, width=1200):
        self.url, self.context = url, browser.new_context(viewport={"width": width, "height": 800})
        self.context.set_default_timeout(_PATIENCE_MS)
        self.requests, self.errors = [], []
        self.expected_errors = ()  # Chromium itself logs each refused or broken request
        self.context.on("request", lambda request: self.requests.append(request))
        self.context.on("console", self._log)
        self.context.on("weberror", lambda error: self.errors.append(str(error.error)))
        self.context.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        self.page = self.context.new_page()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        cookies = self.context.cookies()
        self.context.close()
        assert [error for error in self.errors if not any(map(error.count, self.expected_errors))] == []
        addresses = {request.url.removeprefix("blob:") for request in self.requests}
        assert [each for each in addresses if TOKEN in each or not each.startswith(f"{self.url}/")] == []
        assert cookies == []

    def _log(self, message):
        if message.type in ("error", "warning"):
            self.errors.append(message.text)

    def sign_in(self, place=""):
        self.page.goto(f"{self.url}/{place}")
        self.fill("Access token", TOKEN).press("Enter")
        expect(self.button("Sign out")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def fill(self, label, text):
        self.field(label).fill(text)
        return self.field(label)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "too wide"

    def figure(self, label):
        return self.page.locator(f"dt:text-is('{label}') + dd")

    def upload(self, path, text):
        path.write_text(text, encoding="utf-8")
        self.page.get_by_label("Choose a question file").set_input_files(path)

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        return download.value.path()


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port of this machine. Use it in a `with`."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.up, self._open = port, True, WeakSet()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self):
        self.up = False
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def finish_request(self, near, _):
        self._open.add(near)
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as far:
            while self.up:
                source = select.select([near, far], [], [])[0][0]
                if not (piece := source.recv(65536)):
                    return
                (far if source is near else near).sendall(piece)
