"""A folder of inputs of one size, and the three ways to run evald in it, each in a fresh process."""

import os
import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness.clients import BENCH, EVALD_COMMAND
from harness.daemon import Daemon
from harness.measure import MAXRSS_BYTES
from harness.mock import Mock

CONCURRENCY = 256


@dataclass(frozen=True)
class Size:
    questions: int
    models: int

    def __str__(self) -> str:
        return f"{self.questions:,} x {self.models}"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # with that of child processes
    peak_mb: float  # of the largest process

    @classmethod
    def of(cls, wall: float, usage: resource.struct_rusage) -> "Cost":
        return cls(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e6)


class Workspace:
    def __init__(self, parent: Path, size: Size, mock: Mock) -> None:
        self.size, self.mock = size, mock
        self.folder = parent / f"{size.questions}x{size.models}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.output = self.folder / "output.txt"
        # None of the user's keys or proxies reaches evald, and it keeps its bytecode and font cache.
        self._environment = {"PATH": os.defpath, "HOME": str(parent), "LANG": "C.UTF-8"}

    def fill(self, template: str) -> str:
        """The template with this size's figures and models."""
        questions, models = self.size.questions, self.size.models
        names = [f"local/m{number}" for number in range(models)]
        return template.format(
            questions=questions,
            models=models,
            last=models - 1,
            rows=questions * models,
            pairs=models * (models - 1) // 2,
            all=" ".join(f"-m {name}" for name in names),
            names=names,
            mock=f"--base-url {self.mock.url} --concurrency {CONCURRENCY}",
            mock_options=f"base_url={self.mock.url!r}, concurrency={CONCURRENCY}",
        )

    def write_input(self, name: str) -> None:
        size = map(str, (self.size.questions, self.size.models))
        subprocess.run(
            [sys.executable, "-m", "harness.inputs", self.folder / name, *size], cwd=BENCH, check=True
        )

    def remove(self, name: str) -> None:
        if (path := self.folder / name).is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)

    def command(self, arguments: str) -> Cost:
        return self._process([EVALD_COMMAND, *shlex.split(self.fill(arguments))])

    def python(self, program: str) -> Cost:
        return self._process([sys.executable, "-c", f"import evald\n{self.fill(program)}"])

    def http(self, calls: Callable[[Daemon, "Workspace"], None]) -> Cost:
        """Wall time is that of the calls. CPU time and memory are the daemon's, from start to stop."""
        daemon = Daemon(self.folder)
        daemon.configure(self.mock, CONCURRENCY)
        daemon.start()
        try:
            started = time.monotonic()
            calls(daemon, self)
            wall = time.monotonic() - started
        finally:
            daemon.stop()
        return Cost.of(wall, daemon.usage)

    def _process(self, command: list[str]) -> Cost:
        with self.output.open("wb") as output:
            started = time.monotonic()
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            self.fail(f"{shlex.join(command)[:300]} exited with {process.returncode}")
        return Cost.of(wall, usage)

    def expect(self, template: str) -> None:
        wanted = self.fill(template).encode()
        with self.output.open("rb") as output:
            # Piece by piece, to stay small.
            last = b""
            while wanted not in last:
                if not (piece := output.read(1 << 20)):
                    self.fail(f"the output lacks {wanted.decode()!r}")
                last = last[-len(wanted) :] + piece

    def fail(self, cause: str) -> None:
        sys.exit(f"{self.size}: {cause}\n{self.output.read_text(errors='replace')[-2000:]}")
