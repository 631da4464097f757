"""Run folders as earlier releases wrote them, from a fake server's replies. Never regenerate one."""

import shutil
from pathlib import Path

import evald
from tests.support.runs import manifest


def test_a_run_in_format_1_opens_whole_and_resumes(server, ask, out):
    shutil.copytree(Path(__file__).with_name("format_1"), out)
    columns = ("status", "answer", "correct", "confidence", "answer_by", "prompted_confidence")
    stored = [
        ("ok", "A", True, 0.9, "rules", None),
        ("no_confidence", "B", True, None, "rules", 0.6),
        ("refused", None, None, None, None, None),
        ("ok", "D", True, 0.4, "person", None),
    ]
    assert evald.load(out).select(columns).rows() == stored
    template = manifest(out)["models"]["local/m"]["method"]["template"]
    assert ask(5, temperature=0.5, template=template).scores().select(columns).rows()[:4] == stored
    assert [(call.number, "temperature" in call.body) for call in server.calls] == [(4, False)]
