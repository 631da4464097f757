import json

import pytest
from scipy import stats

import evald as api
from tests.support.cli import evald
from tests.support.runs import questions


def write_scores(path, answers, golds="ABCD" * 25, ids=range(100)):
    """Each model is right on so many of the first questions, and always says 0.8."""
    rows = [
        f"{model},c{number},{gold},{int(position < right)},0.8\n"
        for model, right in answers.items()
        for position, (number, gold) in enumerate(zip(ids, golds, strict=False))
    ]
    path.write_text("model,question_id,gold,correct,confidence\n" + "".join(rows))
    return path


def test_neighbours_are_tied_unless_they_differ(tmp_path):
    path = write_scores(tmp_path / "scores.csv", {"poor": 30, "good": 78, "best": 80})
    found = json.loads(evald("compare", path, "--json").stdout)
    ranks = [(r["model"], r["best_rank"], r["worst_rank"], r["tied_with_next"]) for r in found["ranking"]]
    assert ranks == [("best", 1, 2, True), ("good", 1, 2, False), ("poor", 3, 3, False)]
    pair = found["pairs"][1]
    assert (pair["first"], pair["second"], pair["accuracy"]["value"]) == ("poor", "best", pytest.approx(-0.5))
    assert pair["accuracy"]["p_holm"] == pytest.approx(3 * stats.binomtest(0, 50).pvalue)
    assert api.summarize(path).ranking == api.compare(path).ranking
    lines = [
        line.split() for line in evald("compare", path, "--pairs", env={"COLUMNS": "120"}).stdout.splitlines()
    ]
    assert [line[-1] for line in lines if line[:2] in (["best", "1"], ["good", "2"])] == ["tied", "*"]
    assert ["poor", "-", "best", "100", "0.460", "0.160", "+0.300"] in [line[:7] for line in lines]


def test_neighbours_that_share_no_questions_are_not_called_tied(tmp_path):
    first = write_scores(tmp_path / "first.csv", {"best": 80, "good": 78})
    apart = write_scores(tmp_path / "apart.csv", {"poor": 30}, ids=range(100, 200))
    lines = evald("compare", first, apart, env={"COLUMNS": "120"}).stdout.splitlines()
    verdicts = [line.split("  ")[-1].strip() for line in lines if line.startswith(("best ", "good "))]
    assert (verdicts[0][-4:], verdicts[1]) == ("tied", "not tested")


def test_two_models_get_every_metric_on_the_questions_they_share(tmp_path):
    old = write_scores(tmp_path / "old.csv", {"old": 60})
    new = write_scores(tmp_path / "new.csv", {"new": 50}, ids=range(40, 140))
    lines = [
        line.split() for line in evald("compare", old, new, "--only", "NEW", "-m", "old").stdout.splitlines()
    ]
    assert ["accuracy", "60", "0.833", "0.333", "+0.500"] in [line[:5] for line in lines]


def test_ids_that_name_other_questions_are_not_paired(tmp_path):
    first = write_scores(tmp_path / "first.csv", {"a": 60})
    other = write_scores(tmp_path / "other.csv", {"b": 50}, golds="AACC" * 25)
    assert (
        "'c1' has different gold answers for 'a' and 'b'" in evald("compare", first, other, status=2).stderr
    )
    report = api.summarize(first, other)
    assert (report.ranking, report.difficulty_from) == ([], None)
    assert "'c1'" in report.absent["ranking"]
    same = write_scores(tmp_path / "same.csv", {"b": 50}, golds="abcd" * 25)
    assert api.compare(first, same).pairs[0].brier.questions == 100


def test_runs_pair_on_the_text_of_a_question(ask, tmp_path):
    first, second = questions(12), questions(12)
    second[0]["question"] += " And why?"
    second[1]["answer"] = "D"
    second[2]["id"] = "renamed"
    runs = [
        ask(bank[::step], out=tmp_path / name) for bank, step, name in [(first, 1, "a"), (second, -1, "b")]
    ]
    comparison = api.compare(*runs)
    assert comparison.pairs[0].brier.questions == 10
    assert comparison.pairs[0].mean_confidence.value == pytest.approx(0)
    assert [note.split(": ")[1] for note in comparison.notes] == ["1, such as 'c0'.", "1, such as 'c1'."]

    table = write_scores(tmp_path / "scores.csv", {"pasted": 5}, ids=range(4, 20))
    assert api.compare(runs[0], table).pairs[0].brier.questions == 8
    with pytest.raises(api.InputError, match="'c1' has different gold"):
        api.compare(runs[1], write_scores(tmp_path / "all.csv", {"pasted": 5}))


@pytest.mark.parametrize(
    ("second_ids", "options", "cause"),
    [
        (range(100), {"only": ["a"]}, "takes 2 to 200 models, not 1"),
        (range(100), {"only": ["a", "c"]}, "'c' is not one of the models: a, b"),
        (range(100), {"metric": "f1"}, "none of accuracy"),
        (range(100), {"max_missing": 50}, "max_missing must be a number from 0 to 1"),
        (range(100, 200), {}, "same questions"),
    ],
)
def test_what_cannot_be_compared_is_refused(tmp_path, second_ids, options, cause):
    paths = (
        write_scores(tmp_path / "a.csv", {"a": 9}),
        write_scores(tmp_path / "b.csv", {"b": 9}, ids=second_ids),
    )
    with pytest.raises(api.InputError, match=cause):
        api.compare(*paths, **options)


def test_the_studys_best_model_stands_out_among_all_pairs(shared_data):
    comparison = api.compare(shared_data / "paper" / "scores_wide.csv", max_missing=1)
    assert len(comparison.pairs) == 1128
    assert comparison.ranking[0].model == "o1-preview"
    assert comparison.ranking[0].worst_rank < 12
