import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import evald
from evald.engine import network
from tests.support.runs import journal, questions
from tests.support.server import verdict


class OneAtATime(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.served += 1
        time.sleep(0.01)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": verdict()}}]}).encode())

    def log_message(self, *_):
        pass


def test_connections_that_a_small_backlog_drops_are_made_afresh_and_nothing_is_sent_twice(out, monkeypatch):
    sockets = []

    def counted(address):
        sockets.append(address)
        return socket.socket(*address[:3])

    monkeypatch.setattr(network, "_kept_alive", counted)
    with HTTPServer(("127.0.0.1", 0), OneAtATime) as server:
        server.served = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        result = evald.run(questions(120), "local/m", base_url=url, out=out, concurrency=100)
        server.shutdown()
    assert result.complete
    assert not journal(out, "failure")
    assert len(sockets) > server.served == 120
