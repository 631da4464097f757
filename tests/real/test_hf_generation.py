"""The batched decoder, in this process, against `generate` on one prompt at a time."""

import json
from collections import Counter

import jsonschema
import pytest
import torch
from msgspec.structs import replace
from transformers import AutoModelForCausalLM, AutoTokenizer

from evald.engine.hf.generation import Generator
from evald.engine.hf.loading import load
from evald.engine.hf.protocol import Answered
from evald.engine.hf.sequence import sample
from evald.study.prompt import reply_schema
from evald.wire.messages import Cause, Failure, Message, Sampling
from tests.real.models import SMOL, ask

PROMPTS = {
    "Say hello.": 24,
    "What does the liver do? Give a long answer, for a student who has never heard of it.": 5,
    "Name a bone.": 12,
    "Is aspirin a drug, a food or a metal? Explain.": 18,
    "Count to ten.": 1,
}


def oracle(name, requests):
    tokenizer = AutoTokenizer.from_pretrained(name)
    network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, attn_implementation="eager")
    for request in requests:
        chat = [{"role": "user", "content": request.messages[0].content}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        length = prompt["input_ids"].shape[1]
        written = network.generate(**prompt, max_new_tokens=request.max_tokens, do_sample=False)[0, length:]
        stop = "end" if written[-1] == tokenizer.eos_token_id else "length"
        yield tokenizer.decode(written, skip_special_tokens=True), stop, length, len(written)


def generate(model, requests, at_once=3):
    """The outcomes by ticket, in the order of arrival. Requests after the first few come one a step."""
    outcomes = {}

    def emit(event):
        assert event.ticket not in outcomes
        outcomes[event.ticket] = event.reply if isinstance(event, Answered) else event

    generator = Generator(model, emit)
    for ticket, request in enumerate(requests):
        if ticket >= at_once and generator.busy:
            generator.step()
        generator.add(ticket, request)
    while generator.busy:
        generator.step()
    return outcomes


def facts(outcomes):
    return [(r.text, r.stop, r.input_tokens, r.output_tokens) for _, r in sorted(outcomes.items())]


def requests_for(name):
    return [ask(name, prompt, max_tokens) for prompt, max_tokens in PROMPTS.items()]


def limit_memory(model, rows, positions=10_000):
    """Fail as an allocator does, half way through the network, and give the batch sizes that were tried."""
    tried = []

    def allocate(_layer, arguments):
        tried.append(len(arguments[0]))
        if tried[-1] > rows or arguments[0].shape[1] > positions:
            torch.empty(1 << 60, dtype=torch.uint8)

    model.network.model.layers[1].register_forward_pre_hook(allocate)
    return tried


@pytest.fixture(scope="module")
def smol():
    return load(SMOL, print)


def test_greedy_replies_equal_generate(smol):
    outcomes = generate(smol, requests_for(SMOL))

    assert facts(outcomes) == list(oracle(SMOL, requests_for(SMOL)))
    assert {reply.stop for reply in outcomes.values()} == {"end", "length"}
    assert list(outcomes)[:2] == [4, 1]  # a late, short request waits for no other


@pytest.mark.parametrize(
    ("kind", "changes"), [("llama", {}), ("mistral", {"sliding_window": 16}), ("gpt2", {})]
)
def test_other_architectures_equal_generate(make_tiny, kind, changes):
    name = str(make_tiny(kind, **changes))
    assert facts(generate(load(name, print), requests_for(name))) == list(oracle(name, requests_for(name)))


def test_sampled_replies_fit_each_request_s_schema(smol):
    schemas = [reply_schema("0-10", 4), reply_schema("1-10", 2), {"enum": ["é", "肝"]}]
    torch.manual_seed(0)
    outcomes = generate(smol, [ask(SMOL, "In a word, is A or B a bone?", 200, each, 1) for each in schemas])

    for ticket, schema in enumerate(schemas):
        assert outcomes[ticket].stop == "end"
        jsonschema.validate(json.loads(outcomes[ticket].text), schema)
    assert list(json.loads(outcomes[0].text)) == ["justification", "answer", "confidence"]


def test_a_bad_request_spoils_no_other(tiny):
    requests = [ask(tiny, "bone " * 600), ask(tiny, schema={"type": "bone"}), ask(tiny, "bone " * 470, 100)]
    outcomes = generate(load(str(tiny), print), requests)

    assert (outcomes[0].stop, outcomes[0].text, outcomes[0].output_tokens) == ("overflow", "", 0)
    assert outcomes[0].input_tokens > 600
    assert outcomes[1].cause is Cause.BAD_REQUEST
    assert (outcomes[2].stop, outcomes[2].input_tokens + outcomes[2].output_tokens) == ("length", 512)


def test_running_out_of_memory_halves_the_batch_and_changes_no_reply(tiny):
    model = load(str(tiny), print)
    tried = limit_memory(model, rows=1)

    outcomes = generate(model, requests_for(tiny), at_once=5)

    assert [size for size in tried if size > 1] == [4, 2]
    assert facts(outcomes) == list(oracle(tiny, requests_for(tiny)))


def test_a_prompt_too_large_for_memory_fails_alone(tiny):
    model = load(str(tiny), print)
    limit_memory(model, rows=8, positions=100)

    outcomes = generate(model, [ask(tiny), ask(tiny, "bone " * 200), ask(tiny)])

    assert outcomes[1].cause is Cause.BAD_REQUEST and "out of memory" in outcomes[1].message
    assert outcomes[0].output_tokens == outcomes[2].output_tokens == 8


def test_a_cancelled_request_is_dropped(tiny):
    events = []
    generator = Generator(load(str(tiny), print), events.append)
    generator.add(0, ask(tiny, max_tokens=400))
    generator.step()
    generator.add(1, ask(tiny, max_tokens=400))
    generator.cancel(0)
    generator.cancel(1)
    generator.step()

    assert not generator.busy and not events


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        (Sampling(), [0.1, 0.6, 0.3]),
        (Sampling(temperature=0), [0, 1, 0]),
        (Sampling(temperature=0.5), [1 / 46, 36 / 46, 9 / 46]),
        (Sampling(top_p=0.8), [0, 2 / 3, 1 / 3]),
        (Sampling(top_p=0.01), [0, 1, 0]),
    ],
)
def test_tokens_are_drawn_as_the_settings_say(sampling, expected):
    torch.manual_seed(0)
    drawn = Counter(sample(torch.tensor([0.1, 0.6, 0.3]).log(), sampling) for _ in range(4000))
    assert [drawn[token] / 4000 for token in range(3)] == pytest.approx(expected, rel=0.2)


def test_damaged_weights_give_no_answer():
    with pytest.raises(Failure, match="not a number"):
        sample(torch.tensor([0.0, torch.nan]), Sampling(temperature=0))


@pytest.mark.parametrize("temperature", [0, 2])
def test_logprobs_are_the_network_s_own_at_any_temperature(tiny, temperature):
    model, request = load(str(tiny), print), ask(tiny, max_tokens=1, temperature=temperature)
    chat = [{"role": "user", "content": request.messages[0].content}]
    prompt = model.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    expected = model.network(**prompt).logits[0, -1].log_softmax(0).topk(20).values.tolist()

    plain, scored = generate(model, [request, replace(request, logprobs=True)]).values()

    (token,) = scored.tokens
    assert sorted((value for _, value in token.logprobs), reverse=True)[:20] == pytest.approx(
        expected, abs=1e-4
    )
    assert plain.tokens == ()


def test_tokens_spell_the_text_even_where_they_split_a_character(tiny):
    request = replace(ask(tiny, max_tokens=20, schema={"enum": ["肝 é"]}), logprobs=True)
    (reply,) = generate(load(str(tiny), print), [request]).values()
    assert "".join(token.text for token in reply.tokens) == reply.text == '"肝 é"'


def test_a_context_window_bounds_the_prompt_and_the_reply(tiny):
    requests = [replace(ask(tiny, max_tokens=99), sampling=Sampling(context_window=size)) for size in (5, 50)]
    short, cut = generate(load(str(tiny), print), requests).values()
    assert (short.stop, cut.stop, cut.input_tokens + cut.output_tokens) == ("overflow", "length", 50)


def test_a_second_turn_sees_the_first(smol):
    turns = [("user", "My name is Quentin."), ("assistant", "Hello."), ("user", "What is my name?")]
    request = replace(ask(SMOL, max_tokens=16), messages=tuple(Message(*turn) for turn in turns))
    assert "Quentin" in generate(smol, [request])[0].text
