"""From a question to the text and the reply schema that a model is sent."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any, Literal, get_args

from evald.errors import InputError
from evald.extraction.scales import BOUNDS, Scale
from evald.study.question import LETTERS, Question

Technique = Literal["role", "context", "justify", "steps", "confidence", "direct"]
TECHNIQUES: tuple[Technique, ...] = get_args(Technique)

# The justification comes first, so that the answer can follow from it. It is a brief one, not the reasoning
# itself, which some models refuse to narrate.
_FIELDS = {
    "justification": "why you chose it, in at most three sentences",
    "answer": "the letter of your choice ({letters})",
    "confidence": "how likely your answer is to be right, from {low} (surely wrong) to {high} (surely right)",
}
_ALL_FIELDS = tuple(_FIELDS)


def _json_form(fields: Sequence[str]) -> str:
    return "one JSON object that holds:" + "".join(f'\n"{name}": {_FIELDS[name]}' for name in fields)


def _text_form(fields: Sequence[str]) -> str:
    return "plain text in this form:" + "".join(f"\n{name.title()}: {_FIELDS[name]}" for name in fields)


def _fields(techniques: Collection[Technique]) -> tuple[str, ...]:
    justify, confidence = "justify" in techniques, "confidence" in techniques
    return ("justification",) * justify + ("answer",) + ("confidence",) * confidence


def build_template(techniques: Collection[Technique], *, json: bool = True) -> str:
    """A prompt that uses these of the study's six techniques."""
    role, context = "role" in techniques, "context" in techniques
    opening = "You are" + " an experienced physician" * role + " sitting a board examination" * context + "."
    opening += " Each question on it has one best answer." * context
    request = "Which option is the best answer? " * ("direct" in techniques)
    request += "Think it through step by step, then reply with " if "steps" in techniques else "Reply with "
    request += (_json_form if json else _text_form)(_fields(techniques))
    return "\n\n".join([opening] * (role or context) + ["{question}", "{options}", request])


@lru_cache(maxsize=1024)
def asked_fields(template: str) -> tuple[str, ...]:
    """What a reply is to hold: all fields, unless the template ends as a built one that asks for fewer."""
    for fields in (_fields(()), _fields(["justify"]), _fields(["confidence"])):
        if template.rstrip().endswith((_json_form(fields), _text_form(fields))):
            return fields
    return _ALL_FIELDS


DEFAULT_TEMPLATE = build_template(TECHNIQUES)

TOKEN_TEMPLATE = """\
{question}

{options}

Give no explanation. Reply with one JSON object whose only field is "answer": the best option ({letters})."""

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]+)\}")
_REQUIRED = ("question", "options")
_KNOWN = (*_REQUIRED, "letters", "low", "high")

# Enums, not minimum and maximum, which some providers refuse. The range is checked on reading anyway.
_CONFIDENCE_SCHEMAS: dict[Scale, dict[str, Any]] = {
    "0-10": {"type": "integer", "enum": list(range(11))},
    "1-10": {"type": "integer", "enum": list(range(1, 11))},
    "0-100": {"type": "integer"},
    "0-1": {"type": "number"},
}


def check_template(template: str) -> None:
    names = _PLACEHOLDER.findall(template)
    for name in names:
        if name not in _KNOWN:
            known = ", ".join(f"{{{known}}}" for known in _KNOWN)
            raise InputError(f"the prompt template has {{{name}}}, which is none of {known}")
    for name in _REQUIRED:
        if name not in names:
            raise InputError(f"the prompt template lacks {{{name}}}")


def render(template: str, scale: Scale, question: Question) -> str:
    return _layout(template, scale, len(question.options)).format(
        f"{question.context}\n\n{question.text}" if question.context else question.text, *question.options
    )


def template_of(prompt: str, scale: Scale, question: Question) -> str:
    """The template behind a prompt that was sent elsewhere, or "" if it cannot be told."""
    prompt = prompt.replace("\r\n", "\n").strip()
    if prompt == render(DEFAULT_TEMPLATE, scale, question):
        return DEFAULT_TEMPLATE
    for name in _REQUIRED:
        before, found, after = prompt.partition(render(f"{{{name}}}", scale, question))
        if not found:
            return ""
        prompt = f"{before}{{{name}}}{after}"
    return prompt


def follow_up_prompt(scale: Scale, option_count: int, *, ask_answer: bool) -> str:
    form = _json_form(["answer"] * ask_answer + ["confidence"])
    return _layout(f"Reply now, with no further reasoning, with {form}", scale, option_count).format()


@lru_cache(maxsize=1024)  # the daemon meets any number of templates
def _layout(template: str, scale: Scale, option_count: int) -> str:
    """A format string whose only fields are the question and its options. Other braces stay text."""
    letters = LETTERS[:option_count]
    low, high = BOUNDS[scale]
    values = {
        "question": "{0}",
        "options": "\n".join(f"{letter}. {{{index}}}" for index, letter in enumerate(letters, 1)),
        "letters": f"{', '.join(letters[:-1])} or {letters[-1]}",
        "low": str(low),
        "high": str(high),
    }
    return "".join(
        values[part] if index % 2 else part.replace("{", "{{").replace("}", "}}")
        for index, part in enumerate(_PLACEHOLDER.split(template))
    )


@cache
def reply_schema(scale: Scale, option_count: int, fields: tuple[str, ...] = _ALL_FIELDS) -> dict[str, Any]:
    properties = {
        "justification": {"type": "string"},
        "answer": {"type": "string", "enum": list(LETTERS[:option_count])},
        "confidence": _CONFIDENCE_SCHEMAS[scale],
    }
    return {
        "type": "object",
        "properties": {name: properties[name] for name in fields},
        "required": list(fields),
        "additionalProperties": False,
    }
