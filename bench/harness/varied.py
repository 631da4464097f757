"""Seeded questions and replies of many shapes, which no part of evald was tuned to."""

import math
import random
import re
from collections.abc import Iterator
from typing import Any
from zlib import crc32

from harness.questions import WORDS, prose

LETTERS = "ABCDEFGHIJ"
_OPTION_COUNTS = (4, 5, 4, 3, 4, 5, 10, 4, 2, 5, 8)
_TOPICS = ("liver", "heart", "kidney", "lung", "blood", "skin", "nerves")
_CASE = re.compile(rb"Case (\d+)\.")
# Each with its share in a hundred replies. The last three lack a value.
_FORMS = {
    '{{"justification": "{why}", "answer": "{letter}", "confidence": {level}}}': 58,
    '```json\n{{\n  "justification": "{why}",\n  "answer": "{letter}",\n  "confidence": {level}\n}}\n```': 10,
    "{why}\n\nAnswer: {letter}\nConfidence: {level}": 10,
    "**Answer: {letter}**\n\n{why}\n\n**Confidence:** {level}/10": 8,
    "{why} So the best answer is ({letter}). I am about {percent}% confident in this.": 6,
    "<think>{why}</think>\nI would choose option {letter}, with a confidence of {level} out of 10.": 4,
    "{why}\n\nThe correct answer is {letter}.": 2,
    '{{"justification": "{why}", "answer": "{letter}"}}': 1,
    "{why} More history is needed to decide.": 1,
}


def _letters_and_key(number: int) -> tuple[str, str]:
    letters = LETTERS[: _OPTION_COUNTS[number % len(_OPTION_COUNTS)]]
    return letters, letters[crc32(b"%d" % number) % len(letters)]


def _sentences(rng: random.Random, median: int) -> int:
    return math.ceil(rng.lognormvariate(math.log(median), 0.7))


def questions(numbers: range) -> Iterator[dict[str, Any]]:
    rng = random.Random(numbers.start)
    for number in numbers:
        letters, key = _letters_and_key(number)
        age = f"Aged {rng.randint(18, 90)}, at {rng.uniform(36, 41):.1f} °C."
        yield {
            "id": f"q{number}",
            "question": f"Case {number}. {age} {prose(rng, _sentences(rng, 5))} What is the next step?",
            "options": {letter: " ".join(rng.sample(WORDS, rng.randint(3, 9))) for letter in letters},
            "answer": key,
            "topic": rng.choice(_TOPICS),
            "difficulty": rng.randint(15, 98) / 100,
        }


class Replier:
    """Models of unequal skill, whose confidence says a little of whether they are right."""

    def __init__(self) -> None:
        self.rng = rng = random.Random(2)
        self.reasons = [prose(rng, _sentences(rng, 3)) for _ in range(1009)]
        self.forms = [form for form, share in _FORMS.items() for _ in range(share)]

    def reply(self, model: str, prompt: bytes, logprobs: bool = False) -> tuple[str, dict[str, Any] | None]:
        """The text, and its logprobs if they were asked for."""
        rng, case = self.rng, _CASE.search(prompt)
        letters, key = _letters_and_key(int(case[1]))
        chance = (crc32(model.encode()) % 100 / 100 + rng.random() + 0.8) / 2.8
        letter = key if rng.random() < chance else rng.choice(letters)
        if logprobs:
            tokens = (('{"answer": "', 1), (letter, chance), ('"}', 1))
            places = [{"token": text, "logprob": math.log(share)} for text, share in tokens]
            content = [place | {"top_logprobs": [place]} for place in places]
            return "".join(text for text, _ in tokens), {"content": content}
        level = min(10, round(3 + 6 * chance + 2 * rng.random()))
        # No two replies are alike, so that nothing gains from a cache.
        why = f"{rng.choice(self.reasons)} See note n{rng.getrandbits(32):x}."
        return rng.choice(self.forms).format(why=why, letter=letter, level=level, percent=10 * level), None
