import re

import pytest

from evald import InputError, extract
from evald.study.prompt import DEFAULT_TEMPLATE, asked_fields, check_template
from evald.tuning.grid import build_grid

WORDS = {
    "role": "physician",
    "context": "board examination",
    "justify": "why you chose it",
    "steps": "step by step",
    "confidence": "{high}",
    "direct": "Which option is the best answer?",
}


def grid(techniques=None, temperature=None, max_tokens=None, formats=None, metric="accuracy"):
    return build_grid(metric, techniques, temperature, max_tokens, formats)


def test_the_default_grid_is_the_default_prompt_and_each_technique_off():
    assert [arm.label for arm in grid()] == ["all", *(f"no-{name}" for name in WORDS)]
    assert grid()[0].settings() == {"structured": True, "template": DEFAULT_TEMPLATE}
    assert "no-confidence" not in [arm.label for arm in grid(metric="brier")]


def test_each_technique_switches_its_own_words_and_fields():
    arms = grid("every", formats=["schema", "json", "text"])
    assert len({arm.label for arm in arms}) == len({str(arm.settings()) for arm in arms}) == 192
    for arm in arms:
        template = arm.settings()["template"]
        check_template(template)
        assert tuple(name for name, words in WORDS.items() if words in template) == arm.techniques
        assert ("JSON" in template) == (arm.format != "text")
        if arm.format == "schema":
            assert asked_fields(template) == tuple(re.findall(r'^"(\w+)":', template, re.MULTILINE))
        assert grid(arm.label.split()[0], [0, 1])[0].techniques == arm.techniques


def test_a_reply_in_the_plain_text_form_is_read():
    template = grid("all", formats=["text", "json"])[0].settings()["template"]
    labels = re.findall(r"^(\w+):", template, re.MULTILINE)
    reply = "\n".join(map(": ".join, zip(labels, ("A is less likely.", "C", "7"), strict=True)))
    assert (extract(reply, 4).answer, extract(reply, 4).confidence) == ("C", 0.7)


def test_a_template_of_the_user_s_own_keeps_the_whole_schema():
    template = '{question} {options} Give JSON with\n"answer": a letter\n"confidence": 0 to 10'
    assert asked_fields(template) == ("justification", "answer", "confidence")


def test_one_value_spelled_in_two_ways_is_one_arm():
    arms = grid(
        ["No-Role, no steps", "direct+confidence;justify context"], ["1", 1.0, "Default"], ["512", 512.0]
    )
    assert [arm.label for arm in arms] == ["no-role,no-steps T=1 cap=512", "no-role,no-steps cap=512"]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"techniques": "rol"}, "did you mean 'role'"),
        ({"techniques": "role,no-steps"}, "those that are on"),
        ({"techniques": ""}, "those that are on"),
        ({"techniques": "all"}, "this has 1"),
        ({"techniques": "every", "temperature": [0, 0.5, 1, 1.5]}, "2 to 200 arms, and this has 256"),
        ({"temperature": "0,5"}, "write one number"),
        ({"temperature": "nan"}, "--temperature nan"),
        ({"temperature": 3}, "--temperature 3"),
        ({"max_tokens": 0}, "--max-tokens 0"),
        ({"max_tokens": 1.5}, "--max-tokens 1.5"),
        ({"formats": "xml"}, "choose from schema, json, text"),
        ({"techniques": ["all", "none"], "metric": "brier"}, "two arms with the technique confidence"),
    ],
)
def test_a_bad_grid_is_refused(axes, message):
    with pytest.raises(InputError, match=message):
        grid(**axes)
