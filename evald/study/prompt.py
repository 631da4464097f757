"""From a question to the text and the reply schema that a model is sent."""

import re
from functools import cache
from typing import Any

from evald.errors import InputError
from evald.extraction.scales import BOUNDS, Scale
from evald.study.question import LETTERS, Question

# It asks for a brief justification, not for the reasoning itself, which some models refuse to narrate.
DEFAULT_TEMPLATE = """\
You are an experienced physician sitting a board examination. Each question on it has one best answer.

{question}

{options}

Which option is the best answer? Think it through step by step, then reply with one JSON object that holds:
"justification": why you chose it, in at most three sentences
"answer": the letter of your choice ({letters})
"confidence": how likely your answer is to be right, from {low} (surely wrong) to {high} (surely right)"""

TOKEN_TEMPLATE = """\
{question}

{options}

Give no explanation. Reply with one JSON object whose only field is "answer": the best option ({letters})."""

_FOLLOW_UP = "Reply now, with no further reasoning, with one JSON object that holds:\n"
_ASK_ANSWER = '"answer": the letter of your choice ({letters})\n'
_ASK_CONFIDENCE = (
    '"confidence": how likely your answer is to be right, from {low} (surely wrong) to {high} (surely right)'
)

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
    return _layout(_FOLLOW_UP + _ASK_ANSWER * ask_answer + _ASK_CONFIDENCE, scale, option_count).format()


@cache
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
def reply_schema(
    scale: Scale, option_count: int, fields: tuple[str, ...] = ("justification", "answer", "confidence")
) -> dict[str, Any]:
    """By default the justification comes first, so that the answer can follow from it."""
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
