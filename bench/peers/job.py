"""Every peer runs as `python SCRIPT QUESTIONS URL CONCURRENCY` and prints its count of right answers last.

Each peer has its own environment, so this uses the standard library alone.
"""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

QUESTIONS, URL, CONCURRENCY = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
ANSWER_PATTERN = r"Answer: ([A-D])"


def prompts_and_keys(loads: Callable[[bytes], Any] = json.loads) -> Iterator[tuple[str, str]]:
    with QUESTIONS.open("rb") as file:
        for line in file:
            question = loads(line)
            options = "\n".join([f"{letter}. {text}" for letter, text in question["options"].items()])
            yield f"{question['question']}\n{options}\nGive a letter and a confidence.", question["answer"]
