"""How to start each client on a question file, and how to count the replies that it read."""

import csv
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ENVIRONMENTS = BENCH.parent / ".cache" / "peers"
EVALD_COMMAND = str(Path(sys.executable).with_name("evald"))

# Relative to the scratch folder in which a client runs.
QUESTIONS = "questions.jsonl"
OUTPUT = "stdout.txt"


@dataclass(frozen=True)
class Evald:
    flags: tuple[str, ...] = ("--no-report",)
    models: int = 1

    def command(self, url: str, concurrency: int) -> list[str]:
        names = ["mock"] if self.models == 1 else [f"mock-{number}" for number in range(self.models)]
        models = [word for name in names for word in ("-m", f"local/{name}")]
        target = ["--base-url", url, "--out", "run", "--concurrency", str(concurrency)]
        return [EVALD_COMMAND, "batch", QUESTIONS, *models, *target, *self.flags]

    def completed(self, folder: Path) -> int:
        export = [EVALD_COMMAND, "export", "run"]
        with subprocess.Popen(export, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
            return sum(row["status"] == "ok" for row in csv.DictReader(process.stdout))


@dataclass(frozen=True)
class Peer:
    """A script in bench/peers. With requirements it gets an environment of its own, made on first use."""

    script: str
    requirements: tuple[str, ...] = ()
    models = 1

    def __str__(self) -> str:
        return self.script

    def command(self, url: str, concurrency: int) -> list[str]:
        return [self.python(), str(BENCH / "peers" / f"{self.script}.py"), QUESTIONS, url, str(concurrency)]

    def completed(self, folder: Path) -> int:
        return int((folder / OUTPUT).read_text().split()[-1])

    def python(self) -> str:
        if not self.requirements:
            return sys.executable
        environment = ENVIRONMENTS / self.script
        python = str(environment / "bin" / "python")
        installed = environment / "requirements.txt"
        wanted = "\n".join(self.requirements)
        if not installed.exists() or installed.read_text() != wanted:
            print(f"Installing {' '.join(self.requirements)}", file=sys.stderr)
            uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
            subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, environment], check=True)
            subprocess.run([*uv, "pip", "install", "--python", python, *self.requirements], check=True)
            installed.write_text(wanted)
        return python


Client = Evald | Peer

CLIENTS: dict[str, Client] = {
    "floor": Peer("floor"),
    "evald": Evald(),
    "lm-eval": Peer("with_lm_eval", ("lm-eval[api]==0.4.13",)),
    "openai": Peer("with_openai", ("openai[aiohttp]==3.77.0",)),
    "inspect-ai": Peer("with_inspect", ("inspect-ai==0.3.299", "openai==3.77.0")),
}
