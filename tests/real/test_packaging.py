"""evald, installed as a user would, works with no checkout in sight."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from evald.demo import QUESTIONS
from tests.support.cli import clean_environment
from tests.support.server import FakeServer

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd, status=0):
    environment = clean_environment(PYTHONPATH="")
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def built_wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"evald"}
    return wheel


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_copy_runs_a_batch(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python, evald = tmp_path / "venv/bin/python", tmp_path / "venv/bin/evald"
    run(python, "-m", "pip", "install", "--no-compile", source(tmp_path), cwd=tmp_path)
    show = "from evald.demo import QUESTIONS; print(QUESTIONS)"
    bundled = Path(run(python, "-c", show, cwd=tmp_path).stdout.strip())
    assert bundled.is_relative_to(tmp_path) and bundled.read_bytes() == QUESTIONS.read_bytes()

    with FakeServer() as server:  # it always answers B, with a confidence of 8
        done = run(
            evald, "batch", bundled, "-m", "local/m", "--base-url", server.url, "--out", "r", cwd=tmp_path
        )

    assert "Brier" in done.stdout
    (figures,) = json.loads(run(evald, "report", "r", "--json", cwd=tmp_path).stdout)["models"]
    assert (figures["n"], figures["accuracy"]["value"]) == (20, 0.25)
    assert figures["brier"]["value"] == pytest.approx(0.25 * 0.2**2 + 0.75 * 0.8**2)
    assert 'pip install ".[local]"' in run(evald, "demo", cwd=tmp_path, status=2).stderr
