"""Run the fenced blocks of a docs page, in order, in a scratch folder.

    steps = run_page("gate.md", tmp_path, replace={"http://localhost:8000/v1": server.url})

- `sh` or `bash`: run by `bash -e`, with this environment's `evald` and `python` first on the PATH.
- `python`: run in this process, in the folder. A page's blocks share their variables.
- Any other language is not run.

A comment on the line above a block changes that: `<!-- howto: skip -->`, `<!-- howto: status 3 -->` (the exit
status expected), `<!-- howto: file study.toml -->` (save it), or `<!-- howto: output -->` (each of its lines,
bar `...`, must be in what the block before it printed, whatever the spacing).
"""

import io
import os
import re
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from tests.support.cli import clean_environment

ROOT = Path(__file__).resolve().parents[2]

_BLOCK = re.compile(
    r"^(?:<!-- howto: (?P<action>\w+) ?(?P<argument>[^\n]*?) -->\n+)?"
    r"(?P<fence>```+)(?P<language>\w*)[^\n]*\n(?P<code>.*?)^(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
_REAL_PROVIDERS = sorted({path.stem for path in (ROOT / "providers").glob("*.toml")} - {"local"})
_OUTSIDE = re.compile(
    r"https?://[^\s\"'`)]+|(?:(?<![\w/.-])(?:{0})/|provider\s*=\s*\"(?:{0})\")".format(
        "|".join(_REAL_PROVIDERS)
    )
)


@dataclass(frozen=True)
class Step:
    """A block that was run."""

    code: str
    stdout: str
    stderr: str
    variables: dict  # Of the page's Python, after this block.


def run_page(page, folder, *, replace=None, env=None):
    """`page` is a name in docs/, or a path. `replace` swaps its addresses and models for the test's."""
    text, replace = (ROOT / "docs" / page).read_text(encoding="utf-8"), replace or {}
    for old, new in replace.items():
        assert old in text, f"{page} does not hold {old!r}"
        text = text.replace(old, str(new))
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = clean_environment(**{"PATH": search_path, "COLUMNS": "110", **(env or {})})
    steps, variables = [], {"__name__": "__main__"}
    for block in _BLOCK.finditer(text):
        action, code, language = block["action"], block["code"], block["language"]
        assert action in (None, "skip", "status", "file", "output"), f"{page}: unknown howto: {action}"
        if action == "output":
            _check_output(code, steps[-1])
        elif action == "file":
            _check_stays_local(code, replace)
            Path(folder, block["argument"]).write_text(code, encoding="utf-8")
        elif action != "skip" and language in ("sh", "bash", "python"):
            _check_stays_local(code, replace)
            if language == "python":
                printed = _run_python(code, folder, environment, variables)
            else:
                printed = _run_shell(code, folder, environment, int(block["argument"] or 0))
            steps.append(Step(code, *printed, dict(variables)))
    assert steps, f"{page} has nothing to run"
    return steps


def _check_stays_local(code, replace):
    own = [str(new).removesuffix("/v1") for new in replace.values() if "://" in str(new)]
    for found in _OUTSIDE.findall(code):
        assert any(f"{found}/".startswith(f"{address.rstrip('/')}/") for address in own), (
            f"{found!r} is not the test's own server: replace it, or skip the block\n{code}"
        )


def _run_shell(code, folder, environment, status):
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", code],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    shown = f"exit status {done.returncode} from\n{code}\n{done.stdout}\n{done.stderr}"
    assert done.returncode == status and "Traceback" not in done.stderr, shown
    return done.stdout, done.stderr


def _run_python(code, folder, environment, variables):
    with (
        chdir(folder),
        patch.dict(os.environ, environment, clear=True),
        redirect_stdout(io.StringIO()) as out,
    ):
        exec(compile(code, "<how-to>", "exec"), variables)
    return out.getvalue(), ""


def _check_output(expected, step):
    printed = step.stdout + step.stderr
    for line in expected.splitlines():
        words = " ".join(line.split())
        assert words == "..." or words in " ".join(printed.split()), f"{line!r} is not in\n{printed}"
