"""Run the real command line in its own process."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "evald"]


def clean_environment(**extra):
    """No real key, address or proxy of the developer's may reach a test."""
    private = ("_API_KEY", "_API_TOKEN", "_BASE_URL", "_ENDPOINT", "_PROXY", "OLLAMA_HOST")
    return {name: value for name, value in os.environ.items() if not name.upper().endswith(private)} | extra


def evald(*arguments, status=0, env=None, **options):
    """Run to the end, and check the exit status and that no traceback was shown."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=clean_environment(**(env or {})),
        timeout=300,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def start_evald(*arguments, env=None, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=clean_environment(**(env or {})),
        **options,
    )
