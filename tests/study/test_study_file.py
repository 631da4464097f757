import json
import re
import tomllib
from pathlib import Path

import jsonschema
import pytest

import evald
from evald import InputError
from evald.study.resolve import resolve_study
from tests.support import cli
from tests.support.runs import manifest, questions, write_questions


@pytest.fixture
def study(tmp_path):
    def write(text):
        write_questions(tmp_path / "bank.jsonl", questions(3))
        path = tmp_path / "study.toml"
        path.write_text(f'questions = "bank.jsonl"\n{text}', encoding="utf-8")
        return path

    return write


def test_each_model_has_its_own_settings_over_the_files(server, study, tmp_path):
    server.respond = lambda call: (
        "Answer: A\nConfidence: 80" if call.model == "b/c" else "Answer: A\nConfidence: 8"
    )
    path = study(f"""
temperature = 0.5
[endpoints.gpu]
provider = "local"
base_url = "{server.url}"
rpm = 36000
[[models]]
model = "gpu/a"
label = "Plain"
family = "One"
samples = 2
[[models]]
model = "gpu/b/c"
temperature = 0
scale = "0-100"
structured = false
template = "{{question}} {{options}} Up to {{high}}."
""")
    cli.evald("batch", path, "--no-report", cwd="/")
    scores = evald.load(tmp_path / "study-run")
    assert scores["model"].to_list() == ["Plain"] * 6 + ["gpu/b/c"] * 3
    assert set(scores["confidence"]) == {0.8}
    assert manifest(tmp_path / "study-run")["models"]["Plain"]["family"] == "One"
    assert {
        (
            call.model,
            call.body["temperature"],
            "response_format" in call.body,
            call.prompt.endswith("Up to 100."),
        )
        for call in server.calls
    } == {("a", 0.5, True, False), ("b/c", 0, False, True)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("temprature = 1", "no key 'temprature'; did you mean 'temperature'?"),
        ('[[models]]\nmodel = "hf/a"\nlable = "A"', "'lable' in models no. 1; did you mean 'label'?"),
        ('[endpoints.gpu]\nbase-url = "x"', "in endpoints.gpu; did you mean 'base_url'?"),
        ('[endpoints.gpu]\napi_key = "sk-secret"', "key_variable"),
        ('[endpoints.gpu]\nmodels = ["hf/a"]', "above the first [table]"),
        ('models = ["gpu/a"]\n[endpoints.gpu]\nprovider = "vlm"', "did you mean 'vllm'?"),
        ('models = ["antropic/a"]', "did you mean 'anthropic'?"),
        ('models = ["hf/a"]\nsamples = 0', "samples: expected int >= 1"),
        ('models = ["hf/a"]\nscale = "1-5"', "none of 0-1, 0-10"),
        ('models = ["hf/a"]\ntemplate = "{question} {options} {answer}"', "{answer}"),
        ('models = ["hf/a"]\nprotocol = "paper"\ntemperature = 0', "fixes temperature"),
        ('models = ["hf/a"]\nextra = {n = 5}', "may not set 'n'"),
        (
            'models = [{model = "hf/a", label = "A"}, {model = "hf/b", label = "A"}]',
            "2 models are called 'A'",
        ),
        ("models = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(study, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        resolve_study(study(text), (), {})
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "many"])
def test_a_limit_must_be_a_positive_number(value):
    with pytest.raises(InputError, match="--rpm"):
        resolve_study([], "hf/a", {"out": "run", "rpm": value})


def test_a_key_is_meant_only_for_its_own_server(monkeypatch):
    def keys(name, **endpoints):
        options = {"out": "run", "endpoints": endpoints}
        return resolve_study([], f"{name}/m", options).models[0].endpoint.key_variables

    elsewhere = {"provider": "openai", "base_url": "https://gateway.invalid/v1"}
    one, two = ({"provider": "local", "base_url": f"http://{host}.invalid/v1"} for host in ("one", "two"))
    monkeypatch.setenv("GATEWAY_KEY", "k")
    with pytest.raises(InputError, match="key_variable"):
        keys("x", x=elsewhere)
    assert keys("x", x=elsewhere | {"key_variable": "GATEWAY_KEY"}) == ("GATEWAY_KEY",)
    assert keys("x", x=one) == ("EVALD_LOCAL_API_KEY",)
    assert keys("x", x=one, local=two) == keys("x", x=one, y=two) == ()


def test_init_writes_a_study_whose_every_example_is_valid(tmp_path):
    cli.evald("init", cwd=tmp_path)
    assert "exists" in cli.evald("init", cwd=tmp_path, status=2).stderr
    path = tmp_path / "study.toml"
    (tmp_path / "questions.csv").write_text("question,A,B,answer\nIs it so?,yes,no,A\n")
    assert "Llama 3.1 8B" in cli.evald("batch", path, "--dry-run").stdout
    everything = re.sub(r"(?m)^# (?=\w+ = |\[)", "", path.read_text())
    schema = json.loads((Path(__file__).parents[2] / "schemas/study.schema.json").read_text())
    jsonschema.validate(tomllib.loads(everything), schema)
    path.write_text(everything.replace('protocol = "paper"', ""))
    assert len(resolve_study(path, (), {}).models) == 2


@pytest.mark.parametrize("price", [3, (1,), (1, 2, 3), (-1, 2), {"hf/a": "cheap"}])
def test_a_price_is_a_pair_of_amounts(price):
    with pytest.raises(InputError, match="price"):
        resolve_study([], "hf/a", {"out": "run", "price": price})
