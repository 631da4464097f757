"""The backend with its real worker process."""

import asyncio
import json
import os
import re
import signal
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import evald
from evald.demo import QUESTIONS
from evald.engine.hf import TransformersBackend
from evald.wire.messages import Cause, Failure
from tests.real.models import SMOL, ask
from tests.real.results import replies
from tests.support.cli import start_evald
from tests.support.runs import manifest, questions


def workers(parent):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = f"\nPPid:\t{parent}\n" in (process / "status").read_text()
            if is_child and is_worker(process.name):
                found.append(int(process.name))
    return found


def is_worker(pid):
    with suppress(OSError):
        return b"evald.engine.hf.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def with_backend(use):
    async def run():
        async with AsyncExitStack() as stack:
            backend = TransformersBackend()
            stack.push_async_callback(backend.close)
            return await use(backend)

    result = asyncio.run(run())
    assert not workers(os.getpid())
    return result


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_download_is_announced_and_nothing_else_is_printed(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))

    reply = with_backend(lambda backend: backend.send(ask(SMOL))).reply

    (snapshot,) = tmp_path.glob("models--*/snapshots/*")
    assert reply.served_model == f"{SMOL}@{snapshot.name}"
    printed = capfd.readouterr()
    assert not printed.out
    assert re.fullmatch(rf"(evald: downloading {SMOL}: \d+ of 269 MB\n)+", printed.err)


def test_models_take_turns_in_one_process_each(tiny, make_tiny):
    other = make_tiny()
    served = []

    async def use(backend):
        async def lane(model):
            for _ in range(3):
                reply = (await backend.send(ask(model))).reply
                served.append((reply.served_model, *workers(os.getpid())))

        await asyncio.gather(lane(tiny), lane(other), lane(tiny), lane(other))

    with_backend(use)

    (_, first), (_, second) = served[0], served[-1]
    assert served == [(str(tiny), first)] * 6 + [(str(other), second)] * 6


def test_a_killed_worker_fails_its_requests(tiny):
    async def use(backend):
        await backend.send(ask(tiny))
        os.kill(*workers(os.getpid()), signal.SIGKILL)
        with pytest.raises(Failure, match=r"signal 9.*--concurrency") as caught:
            await backend.send(ask(tiny))
        return caught.value.cause

    assert with_backend(use) is Cause.MODEL_UNUSABLE


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_worker_ends_with_the_command(tmp_path, sent, status):
    with start_evald("batch", QUESTIONS, "-m", f"hf/{SMOL}", "--out", tmp_path) as command:
        (worker,) = wait_until(lambda: workers(command.pid))
        command.send_signal(sent)
        _, errors = command.communicate(timeout=60)

    assert command.returncode == status and "Traceback" not in errors
    wait_until(lambda: not is_worker(worker))


def no_template(folder):
    (folder / "chat_template.jinja").unlink()


def own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit_config(folder, model_type="own", auto_map={"AutoConfig": "own.C", "AutoModelForCausalLM": "own.M"})


def pickled(folder, name="pytorch_model.bin"):
    torch.save(load_file(folder / "model.safetensors"), folder / name)
    (folder / "model.safetensors").unlink()


def pickle_named_in_config(folder):
    pickled(folder, "adapter_model.bin")
    edit_config(folder, transformers_weights="adapter_model.bin")


def missing_weights(folder):
    edit_config(folder, num_hidden_layers=3)


def no_config(folder):
    (folder / "config.json").unlink()


def unknown(folder):
    folder.rename(folder.with_name(f"{folder.name}-moved"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (no_template, "no chat template"),
        (own_code, "code from its own repository"),
        (pickled, "model.safetensors"),
        (pickle_named_in_config, "pickled"),
        (missing_weights, "left random"),
        (no_config, "no config.json"),
        (unknown, "neither a folder nor a model"),
    ],
)
def test_an_unusable_model_is_refused_with_the_reason(make_tiny, spoil, message):
    folder = make_tiny()
    spoil(folder)

    with pytest.raises(Failure, match=message) as caught:
        with_backend(lambda backend: backend.send(ask(folder)))

    assert caught.value.cause is Cause.MODEL_UNUSABLE
    assert not (folder / "ran").exists()


def test_settings_that_cannot_be_honoured_are_recorded_as_refused(tiny, tmp_path):
    settings = {"reasoning_effort": "high", "thinking_budget": 9, "extra": {"top_k": 1}}

    run = evald.run(questions(1), f"hf/{tiny}", out=tmp_path, max_tokens=4, top_p=0.9, **settings)

    assert run.complete
    assert manifest(tmp_path)["models"][f"hf/{tiny}"]["refused_settings"].keys() == settings.keys()


def test_the_default_cap_ends_at_the_context_and_a_follow_up_is_a_second_turn(make_tiny, tmp_path):
    folder = make_tiny(max_position_embeddings=300)
    options = {"structured": False, "temperature": 0}

    evald.run(questions(1), f"hf/{folder}", out=tmp_path / "default", **options)
    evald.run(questions(1), f"hf/{folder}", out=tmp_path / "short", max_tokens=5, **options)

    *draws, follow_up = replies(tmp_path / "default")
    assert {(d["max_tokens"], d["stop"], d["input_tokens"] + d["output_tokens"]) for d in draws} == {
        (32_768, "length", 300)
    }
    assert len(draws) <= 2 and follow_up["stop"] == "overflow"
    first, follow_up = replies(tmp_path / "short")
    assert follow_up["turn"] == "follow_up" and follow_up["output_tokens"] == 5
    assert follow_up["input_tokens"] > first["input_tokens"] + 40
