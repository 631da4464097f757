import json

from tests.real.results import check_scores, replies
from tests.support.cli import evald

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
