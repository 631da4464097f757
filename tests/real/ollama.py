"""A real Ollama server on a free loopback port, with a scratch home and its cloud features off."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

from tests.support.cli import clean_environment

# Ollama does not take the chat template from a safetensors folder.
_MODELFILE = '''\
FROM ./weights
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
'''


class OllamaServer:
    """Use it in a `with`. The native API is at `url`, and the OpenAI-compatible one at `url + "/v1"`."""

    model = "smollm2"

    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = probe.getsockname()
        self.url = "http://{}:{}".format(*self._address)
        self._home = home
        self._environment = clean_environment(
            HOME=str(home), OLLAMA_MODELS=str(home / "models"), OLLAMA_HOST=self.url, OLLAMA_NO_CLOUD="1"
        )

    def import_model(self, folder):
        shutil.copytree(folder, self._home / "weights")  # Ollama refuses the links of the Hugging Face cache
        (self._home / "Modelfile").write_text(_MODELFILE)
        done = subprocess.run(
            ["ollama", "create", self.model, "-q", "q8_0"],
            cwd=self._home,
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr

    def __enter__(self):
        log = self._home / "server.log"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["ollama", "serve"],
                env=self._environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(self._address, timeout=1):
                return self
            time.sleep(0.1)
        self.__exit__()
        raise AssertionError(f"Ollama did not start:\n{log.read_text()}")

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)  # the server and the runners that it started
        self._process.wait()
