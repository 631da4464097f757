import pytest

from evald.errors import InputError
from evald.store.sources import load_scores, load_sources
from evald.tables.writing import write_table

HEAD = "model,question_id,correct,confidence\n"
EXPORT = "model,question_id,sample,answer,gold,correct,confidence,status\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="scores.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


def confidences(*cells):
    return HEAD + "".join(f'm,q{number},1,"{cell}"\n' for number, cell in enumerate(cells))


@pytest.mark.parametrize(
    "content",
    [
        HEAD + "m,1,1,0.7\nm,2,0,0.3\nm,3,1,\nm,4,,\n",
        "Model Name;ID;Is Correct;Confidence (%)\nm;1;Yes;70\nm ;2;no;30,0\nm;3;TRUE;n/a\nm;4;;\n",
        "llm,qid,answer,gold,conf\nm,1,(b),B,7\nm,2,A,B,3\nm,3,c.,C,Not mentioned\nm,4,N/A,D,\n",
        "model,id,prediction,answer,confidence\nm,1,2.0,2,70%\nm,2,1,2,3/10\nm,3,0,0,\nm,4,,1,\n",
        "m_correctness,topic,m_confidence\n1,x,7.0\n0.0,x,3\n1,x,cell_empty\n,x,\n",
        "id,Correct Answer,m answer,M Confidence\n1,A,A,7\n2,A,B,3\n3,B,B,\n4,A,,\n",
    ],
)
def test_forms_give_the_same_scores(save, content):
    table = load_scores(save(content))
    assert table.columns[:8] == EXPORT.strip().split(",")
    assert table.select("model", "question_id", "sample", "correct", "confidence", "status").rows() == [
        ("m", "1", 0, True, 0.7, "ok"),
        ("m", "2", 0, False, 0.3, "ok"),
        ("m", "3", 0, True, None, "no_confidence"),
        ("m", "4", 0, None, None, "no_answer"),
    ]


def test_wide_form_gives_each_model_the_question_columns(save):
    table = load_scores(
        save("a_confidence,b_confidence,hard,b_correct,a_correct\n9,8,0.5,0,1\n7,6,0.25,1,0\n")
    )
    assert table.select("model", "confidence", "correct", "hard").rows() == [
        ("a", 0.9, True, 0.5),
        ("a", 0.7, False, 0.25),
        ("b", 0.8, False, 0.5),
        ("b", 0.6, True, 0.25),
    ]


@pytest.mark.parametrize(
    ("content", "option", "scale", "values"),
    [
        (confidences(0, 1, 0.25), None, "0-1", [0, 1, 0.25]),
        (confidences(0, 1, 1, 6), None, "0-10", [0, 0.1, 0.1, 0.6]),
        (confidences(5, 70, 100), None, "0-100", [0.05, 0.7, 1]),
        (confidences("1%", "5 %"), None, "0-100", [0.01, 0.05]),
        (confidences(0, 1), "0-10", "0-10", [0, 0.1]),
        (confidences(1, 3), "1-10", "1-10", [0.1, 0.3]),
        ("correct,confidence_0_100\n1,7\n", None, "0-100", [0.07]),
        (EXPORT + "m,1,0,A,A,true,1.0,ok\n", None, "0-1", [1]),
    ],
)
def test_scale(save, content, option, scale, values):
    table, (source,) = load_sources([save(content)], option)
    assert (source.scale, table["confidence"].to_list()) == (scale, values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (confidences(0, 1), "row 3: the highest confidence is 1.*--scale"),
        (confidences(2, 5), "row 3: the highest confidence is 5.*--scale"),
        (confidences(8, 9, 85), "row 4: the confidence 85 and the 8 of 'm' in row 2.*--scale"),
        (confidences(0.8, 0.9, 8), "row 4: .*different scales"),
        (confidences(8, 9, 0.85), "0.85 of 'm' in row 4.*different scales"),
        (confidences(80, 90, 70) + "other,q,1,9\n", "9 of 'other' in row 5.*different scales"),
        (confidences("80%", 9), "row 3: .*--scale"),
        ("correct,confidence (1-5)\n1,4\n", "scale as 1-5"),
        (confidences(8, "high"), "row 3: the confidence 'high' is not a number"),
        (confidences(8, "inf"), "row 3: the confidence 'inf' is not a number"),
        (confidences(8, -1), "row 3: the confidence '-1' is out of range"),
        (confidences("11/10"), "row 2: .*out of range"),
        (EXPORT + "m,1,0,A,A,true,1.0,ok\nm,2,0,A,A,true,8,ok\n", "row 3: .*outside the scale 0-1"),
        (HEAD + "m,1,0.5,8\n", "row 2: the correctness '0.5'"),
        (HEAD + "m,1,1,8\n,2,1,8\n", "row 3: the model is empty"),
        (HEAD + "m,1,1,8\n\nm,1,0,9\n", "row 4: model 'm', question '1', sample 0 is also in row 2"),
        (EXPORT + "m,1,0.5,A,A,true,0.5,ok\n", "row 2: the sample '0.5'"),
        (EXPORT + "m,1,0,A,B,true,0.5,ok\n", "row 2: .*contradicts the answer"),
        (EXPORT + "m,1,0,A,A,true,,ok\n", "row 2: the status 'ok' contradicts"),
        (EXPORT + "m,1,0,,A,false,,error\n", "row 2: the status 'error' contradicts"),
        (EXPORT + "m,1,0,A,A,true,0.5,{done}\n", "row 2: the status '{done}' is none of"),
        ("answer,gold,confidence\nB. Aspirin,B,8\n", "row 2: .*not written alike"),
        ("answer,gold,confidence\nB,,8\n", "row 2: .*neither a gold"),
        ("model,correct,Confidence,confidence\nm,1,8,9\n", "could be confidence"),
        ("model,correct\nm,1\n", "lacks a column for confidence"),
        ("a_conf,a_correct,b_conf,b_correct\n8,1,9,\n7,0,6,\n", "row 2: for model 'b', .*empty in every row"),
        ("correct,confidence,% correct\n1,8,74\n1,9,most\n", "row 3: the difficulty 'most'"),
        ("m,1,1,8\n", "lacks a header row"),
        ("a_confidence,a_correctness,b_correctness\n8,1,1\n", "'b_confidence'"),
        ("a_conf,a_correct,b_conf,b_correct\n8,1,9,1\n8,1,x,1\n", "row 3: for model 'b', the confidence 'x'"),
    ],
)
def test_nothing_is_guessed(save, content, message):
    with pytest.raises(InputError, match=f"scores.csv.*{message}"):
        load_scores(save(content))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_an_export_reads_back(save, tmp_path, suffix):
    table = load_scores(
        save(
            EXPORT.replace("\n", ",tokens,id\n")
            + "=m,007,0,A,A,true,0.3,ok,5,-x\n=m,007,1,,A,,,error,,-x\n=m,-1,0,B,A,false,,truncated,9,y\n"
        )
    )
    assert table.row(0) == ("=m", "007", 0, "A", "A", True, 0.3, "ok", 5, "-x")
    write_table(table, tmp_path / f"out{suffix}")
    again = load_scores(tmp_path / f"out{suffix}")
    assert (again.schema, again.rows()) == (table.schema, table.rows())


def test_a_model_in_two_inputs_is_not_pooled(save):
    first = save("model,correct,confidence,topic\nm,1,9,1\nonly,1,9,2\n", "a.csv")
    second = save("model,correct,confidence,topic\nm,0,0.5,liver\n", "b.csv")
    table, sources = load_sources([first, second])
    assert table.select("model", "confidence", "topic").rows() == [
        (f"m ({first})", 0.9, "1"),
        ("only", 0.9, "2"),
        (f"m ({second})", 0.5, "liver"),
    ]
    assert sources[1].renamed == {"m": f"m ({second})"}
    with pytest.raises(InputError, match="given twice"):
        load_sources([first, first])


@pytest.mark.parametrize(
    ("heading", "cells", "name", "values"),
    [
        ("% of Respondents Answered Correctly", ("74,5 %", 60), "difficulty", [0.745, 0.6]),
        ("% correct", (74.5, ""), "difficulty", [0.745, None]),
        ("Difficulty", (0.745, 1), "difficulty", [0.745, 1]),
        ("difficulty", (0, 1), "difficulty_rating", [0, 1]),
    ],
)
@pytest.mark.parametrize("form", ["correct;confidence", "m_correctness;m_confidence"])
def test_difficulty_is_read_as_a_share(save, form, heading, cells, name, values):
    table = load_scores(save(f"{form};{heading}\n" + "".join(f"1;8;{cell}\n" for cell in cells)))
    assert table[:, 8:].to_dict(as_series=False) == {name: values}


def test_names_that_look_the_same_are_one_model(save):
    table = load_scores(save(HEAD + "GPT é,1,1,8\nGPT\u00a0e\u0301,2,1,8\n"))
    assert table["model"].to_list() == ["GPT é"] * 2
