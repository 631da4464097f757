"""What holds without torch. The models themselves are tested in tests/real."""

import subprocess
import sys

import pytest

from evald.engine.hf import TransformersBackend
from evald.errors import InputError


@pytest.mark.parametrize("package", ["torch", "transformers", "llguidance"])
def test_a_missing_extra_gives_the_install_command(package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InputError, match=rf'{package}.*pip install "\.\[local\]"'):
        TransformersBackend()


def test_the_caller_s_process_imports_nothing_heavy():
    code = "import sys, evald.engine.hf; sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
