"""The opening sentences say what the data shows, and no more."""

import pytest

from evald.report.content import wording
from evald.report.content.findings import findings
from evald.report.content.subject import Subject, name, without_folders
from evald.report.methods.authors import left_to_authors
from evald.report.summary import summarize
from evald.store.sources import load_sources
from tests.report.folder.samples import load, scores


def answers(model, *levels):
    """Each level is a confidence, and the counts of right and wrong answers at it."""
    pairs = [(level, right) for level, hits, misses in levels for right in [True] * hits + [False] * misses]
    return [
        {"model": model, "question_id": f"q{number}", "confidence": level, "correct": right}
        for number, (level, right) in enumerate(pairs)
    ]


def said(report, table):
    return " ".join(f"{own.claim} {own.evidence}" for own in findings(Subject.of(report, table, [], False)))


@pytest.mark.parametrize(
    ("rows", "phrases"),
    [
        (
            answers("m", (0.9, 100, 100)),
            [
                "m was overconfident",
                "always 90.0%",
                "scored worse than",
                "against 0.250",
                "100 wrong answers came",
            ],
        ),
        (answers("m", (0.2, 150, 50)), ["m was underconfident", "right in 75.0%"]),
        (
            answers("m", (0.9, 180, 20), (0.1, 20, 180)),
            ["not clearly over- or under", "wrong ones. The AUROC was 0.900", "scored better than", "10.0%"],
        ),
        (answers("m", (0.9, 20, 80), (0.6, 80, 20)), ["more confident when it was wrong"]),
        (
            answers("m", (0.9, 2, 1), (0.8, 1, 1)),
            ["sample is small", "not clearly over", "did not clearly tell"],
        ),
        (answers("m", (0.9, 40, 0)), ["is unknown", "No wrong answer came"]),
        (answers("m", (0.9, 1, 1), (None, 5, 5)), ["cannot be judged", "10 of 12 replies", "m is excluded"]),
        (
            answers("good", (0.8, 160, 40)) + answers("bad", (1.0, 60, 140)),
            [
                "1 of the 2 models was clearly overconfident",
                "good had the best",
                ", significantly better than bad",
            ],
        ),
        (
            answers("a", (0.8, 33, 7)) + answers("b", (0.8, 32, 8)),
            ["which is not significantly better than b"],
        ),
        (answers("a", (0.8, 32, 8)) + answers("b", (0.8, 32, 8)), ["a and b had the best Brier score"]),
    ],
)
def test_findings(tmp_path, rows, phrases):
    text = said(*load(tmp_path, rows))
    assert [phrase for phrase in phrases if phrase not in text] == [], text


def test_the_study(shared_data):
    table, sources = load_sources([shared_data / "paper" / "scores_wide.csv"])
    text = said(summarize(table, sources), table)
    for phrase in (
        "All 44 models were clearly overconfident",
        "none reached 0.7",
        "None of the 44 models clearly beat",
        "o1-preview had the best Brier score. It scored 0.157",
    ):
        assert phrase in text


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (0.0001, "<0.1%"), (0.5, "50.0%"), (0.9999, ">99.9%"), (1, "100.0%")]
)
def test_only_all_and_none_read_as_such(share, text):
    assert wording.percent(share) == text


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("hf//home/ann/my models/tiny", "hf/tiny"),
        ("/srv/weights/m.gguf", "m.gguf"),
        (r"hf/C:\Users\ann\tiny", "hf/tiny"),
        ("fireworks/accounts/fireworks/models/llama", "fireworks/accounts/fireworks/models/llama"),
        ("A / B / C", "A / B / C"),
        ("hf/./ann/tiny", "hf/tiny"),
        ("hf/../ann/tiny", "hf/tiny"),
        ("/srv/ann/Models (old)/m.gguf", "m.gguf"),
        (r"\\clinic\ann\m.gguf", "m.gguf"),
        ("hf//ann/tiny (/ann/run)", "hf/tiny (run)"),
    ],
)
def test_a_models_folders_are_not_shown(typed, shown):
    assert without_folders(typed) == shown


def test_a_model_in_two_inputs_is_told_apart_without_their_paths(tmp_path):
    for folder in "ab":
        load(tmp_path / folder, scores("m", 5, missing=0))
    table, sources = load_sources([tmp_path / folder / "scores.parquet" for folder in "ab"], "0-1")
    shown = sorted(map(name, Subject.of(summarize(table, sources), table, [], False).models))
    assert shown == ["m (scores.parquet) [1]", "m (scores.parquet) [2]"]


def test_models_on_different_questions_are_not_compared_in_silence(tmp_path):
    same = answers("a", (0.8, 33, 7)) + answers("b", (0.8, 20, 20))
    assert "different questions" not in said(*load(tmp_path, same))
    apart = [row | {"question_id": row["model"] + row["question_id"]} for row in same]
    text = said(*load(tmp_path, apart))
    assert "asked different questions. None of the 80 questions went to every model" in text
    assert "too few questions with b for a test" in text
    assert "30 of the 40 questions went to every model" in said(*load(tmp_path, same[:-10]))


def test_the_share_of_confident_errors_names_its_whole(tmp_path):
    text = said(*load(tmp_path, answers("m", (0.9, 30, 10), (0.5, 30, 30))))
    assert "Of all answers at that confidence, 25.0%" in text


def test_the_authors_are_asked_for_what_tripod_llm_wants(tmp_path):
    asked = " ".join(left_to_authors(Subject.of(*load(tmp_path, scores(["m"])), [], False), []).bullets)
    items = {"7b": "metrics", "8b": "how many people", "12": "running time", "19e": "missing input"}
    assert [item for item, words in items.items() if words not in asked] == []
