import json

from evald.wire.messages import Cause
from tests.real.results import check_scores, replies
from tests.support.cli import evald
from tests.wire.calls import SCHEMA, request, send_all

LIMIT = 4


def test_medqa_goes_through_a_real_server_to_the_table(ollama, shared_data, tmp_path):
    medqa = shared_data / "questions" / "medqa_usmle_4options_test.jsonl"
    model = f"local/{ollama.model}"
    options = ("--base-url", f"{ollama.url}/v1", "--limit", LIMIT, "--out", tmp_path)

    done = evald("batch", medqa, "-m", model, *options)

    keys = [json.loads(line)["answer_idx"] for line in medqa.read_bytes().splitlines()[:LIMIT]]
    assert check_scores(tmp_path, keys)
    assert {reply["served_model"] for reply in replies(tmp_path)} == {ollama.model}
    assert model in done.stdout and "Brier" in done.stdout


def native(ollama, model=None, **options):
    return send_all("ollama", ollama.url, [request(model or ollama.model, **{"cap": 24} | options)])[0]


def test_the_native_api_gives_a_schema_logprobs_and_a_second_turn(ollama):
    turns = ("Which is a bone? A. femur B. liver", "The femur.", "Give its letter as JSON.")
    reply = native(ollama, turns=turns, schema=SCHEMA, logprobs=True, temperature=0).reply
    assert json.loads(reply.text)["answer"] in ("A", "B")
    assert "".join(token.text for token in reply.tokens) == reply.text
    assert all(token.text in dict(token.logprobs) for token in reply.tokens)
    assert reply.stop == "end" and reply.input_tokens > 20


def test_the_native_api_says_when_the_cap_cut_a_reply(ollama):
    reply = native(ollama, turns=["Tell a long story."], cap=4, temperature=0).reply
    assert (reply.stop, reply.output_tokens) == ("length", 4)


def test_the_native_api_never_cuts_a_prompt(ollama):
    reply = native(ollama, turns=["bone " * 20_000], cap=4096).reply
    assert (reply.text, reply.stop) == ("", "overflow")


def test_the_native_api_names_what_it_refuses(ollama):
    assert native(ollama, reasoning_effort="high").setting == "reasoning_effort"
    assert native(ollama, "absent").cause is Cause.MODEL_UNUSABLE
