"""Seeded synthetic text: question files for the clients, and prose for the mock's replies."""

import random
from pathlib import Path

import orjson

# Every key and every reply is this letter, so a client's count of right answers is its count of replies read.
KEY = "B"

VOCABULARY = (
    "the patient with acute chronic fever cough pain and reports for three days history of renal cardiac "
    "examination shows mild severe tenderness serum sodium level is elevated normal after treatment which "
    "suggests infection rather than ischemia because imaging reveals no lesion in left right lower lobe"
)
WORDS = VOCABULARY.split()


def prose(rng: random.Random, sentences: int) -> str:
    """About 100 bytes a sentence."""
    return " ".join(" ".join(rng.choices(WORDS, k=15)).capitalize() + "." for _ in range(sentences))


def write_questions(path: Path, count: int) -> None:
    """Distinct questions in the plain form, about 1 KB each with their options."""
    rng = random.Random(0)
    with path.open("wb") as file:
        for number in range(count):
            question = {
                "id": f"q{number}",
                "question": f"Case {number}. {prose(rng, 8)} What is the most likely diagnosis?",
                "options": {letter: " ".join(rng.sample(WORDS, 5)) for letter in "ABCD"},
                "answer": KEY,
            }
            file.write(orjson.dumps(question, option=orjson.OPT_APPEND_NEWLINE))
