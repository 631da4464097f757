import pytest

import evald
from tests.extraction import cases
from tests.extraction.cases import DRUGS

WHOLE = [
    *cases.LABELS,
    *cases.UNLABELLED,
    *cases.NO_SINGLE_ANSWER,
    *cases.SEVERAL,
    *cases.LANGUAGES,
    *cases.JSON,
    *cases.REASONING,
]


def read(*arguments, **keywords):
    found = evald.extract(*arguments, **keywords)
    return found.answer, found.confidence


@pytest.mark.parametrize(("text", "answer", "confidence"), WHOLE)
def test_whole_reply(text, answer, confidence):
    assert read(text, DRUGS) == (answer, confidence)


@pytest.mark.parametrize(("text", "answer", "confidence"), cases.CUT_OFF)
def test_cut_off_reply_gives_only_what_is_final(text, answer, confidence):
    assert read(text, DRUGS, cut_off=True) == (answer, confidence)


@pytest.mark.parametrize(("text", "confidence"), cases.CONFIDENCES)
def test_confidence_reads_the_same_before_and_after_the_answer(text, confidence):
    assert read(f"Answer: B\nIt acts fast.\n\n{text}", DRUGS) == ("B", confidence)
    assert read(f"{text}\n\nAnswer: B", DRUGS) == ("B", confidence)
