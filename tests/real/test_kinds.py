"""Stated, token and agreement confidence from a real model, in this machine's backend and through Ollama."""

import json
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import evald
from evald.demo import QUESTIONS
from evald.study.bank import read_questions
from evald.study.prompt import TOKEN_TEMPLATE, render
from tests.real.models import SMOL
from tests.real.results import replies
from tests.support.runs import manifest

LIMIT, SAMPLES = 3, 2
# It asks for no justification, which a toy model would spend its cap on.
TEMPLATE = """{question}

{options}

Reply with one JSON object that holds:
"answer": the letter of your choice ({letters})
"confidence": how likely your answer is to be right, from {low} (surely wrong) to {high} (surely right)"""


def run_all_kinds(model, out, **options):
    settings = {"template": TEMPLATE, "max_tokens": 40, "temperature": 0, "shuffle": True, "logprobs": True}
    run = evald.run(QUESTIONS, model, out=out, limit=LIMIT, samples=SAMPLES, **settings, **options)
    assert run.complete and not manifest(out)["models"][model]["refused_settings"]
    kinds = run.report().models[0].kinds
    assert [found.scores.n for _, found in kinds.items()] == [LIMIT * SAMPLES, LIMIT, LIMIT]

    rows = run.scores().filter(sample=0).to_dicts()
    for row in rows:
        own = [reply for reply in replies(out) if reply["question_id"] == row["question_id"]]
        (letter,) = (json.loads(reply["text"])["answer"] for reply in own if reply.get("turn") == "token")
        votes = Counter(
            reply["order"]["ABCDE".index(json.loads(reply["text"])["answer"])]
            for reply in own
            if reply.get("turn") != "token"
        )
        assert (row["token_answer"], row["token_correct"]) == (letter, letter == row["gold"])
        assert votes[row["agreement_answer"]] == max(votes.values()) == row["agreement_confidence"] * SAMPLES
    return rows


@pytest.fixture(scope="module")
def letter_probabilities():
    """By question, straight from the network: each letter's probability among all tokens."""
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    network = AutoModelForCausalLM.from_pretrained(SMOL, dtype=torch.float32)
    found = []
    for question in list(read_questions(QUESTIONS))[:LIMIT]:
        chat = [{"role": "user", "content": render(TOKEN_TEMPLATE, "0-10", question)}]
        text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        with torch.inference_mode():
            odds = network(**tokenizer(text + '{"answer": "', return_tensors="pt")).logits[0, -1].softmax(0)
        letters = "ABCDE"[: len(question.options)]
        found.append({letter: float(odds[tokenizer.convert_tokens_to_ids(letter)]) for letter in letters})
    return found


def test_hf_gives_the_letter_s_share_of_the_options(tmp_path, letter_probabilities):
    rows = run_all_kinds(f"hf/{SMOL}", tmp_path)

    for row, odds in zip(rows, letter_probabilities, strict=True):
        assert row["token_answer"] == max(odds, key=odds.get)
        assert row["token_confidence"] == pytest.approx(max(odds.values()) / sum(odds.values()), abs=1e-3)


@pytest.mark.parametrize(("provider", "path"), [("ollama", ""), ("local", "/v1")])
def test_ollama_gives_a_probability_that_is_not_sharpened_by_the_temperature(
    ollama, tmp_path, provider, path
):
    endpoints = {"own": {"provider": provider, "base_url": ollama.url + path}}

    rows = run_all_kinds(f"own/{ollama.model}", tmp_path, endpoints=endpoints)

    assert all(0 < row["token_confidence"] < 0.99 for row in rows)
