"""Load a chat model from the Hub or a folder, as data alone: none of its code is run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn
from unittest.mock import patch

import llguidance.hf
import torch
from tqdm import tqdm
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file, extract_commit_hash

from evald.wire.messages import Cause, Failure

_SECONDS_BETWEEN_NOTICES = 5


@dataclass(frozen=True)
class ChatModel:
    served_name: str
    network: Any
    tokenizer: Any
    vocabulary: Any  # the tokenizer as llguidance sees it
    end_tokens: frozenset[int]
    context: int | None  # None for an architecture without a limit


def load(name: str, notify: Callable[[str], None]) -> ChatModel:
    config_file = _find_config(name)
    commit = None if Path(name).is_dir() else extract_commit_hash(config_file, None)
    source = {"revision": commit, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(name, **source)
    tokenizer = AutoTokenizer.from_pretrained(name, **source)
    if not tokenizer.chat_template:
        raise _unusable(f"{name} has no chat template. Use a chat model: its name often ends in -Instruct")

    accelerator = torch.accelerator.current_accelerator(check_available=True)
    # A config or a shard index can name a pickle in spite of use_safetensors.
    with patch.object(torch, "load", _refuse_pickle):
        network, loading = AutoModelForCausalLM.from_pretrained(
            name,
            config=config,
            use_safetensors=True,
            use_kernels=False,
            attn_implementation=None,  # a config can name one that is fetched from the Hub
            dtype="auto" if accelerator else torch.float32,  # half precision is slow on most CPUs
            output_loading_info=True,
            tqdm_class=_download_meter(name, notify),
            **source,
        )
    if missing := loading["missing_keys"]:
        raise _unusable(f"{name} lacks weights that would be left random, such as {min(missing)}")
    network.to(accelerator or "cpu")

    configured = network.generation_config.eos_token_id
    candidates = [tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])]
    end_tokens = list(dict.fromkeys(token for token in candidates if token is not None))
    text_config = network.config.get_text_config()
    size = max(text_config.vocab_size, len(tokenizer))
    return ChatModel(
        served_name=f"{name}@{commit}" if commit else name,
        network=network,
        tokenizer=tokenizer,
        vocabulary=llguidance.hf.from_tokenizer(tokenizer, n_vocab=size, eos_token=end_tokens),
        end_tokens=frozenset(end_tokens),
        context=getattr(text_config, "max_position_embeddings", None),
    )


def describe(error: Exception) -> str:
    """A library's message on one line, without its advice on arguments that evald's users cannot pass."""
    if "trust_remote_code" in str(error):
        return "it needs code from its own repository, which evald never runs"
    return " ".join(str(error).split()) or type(error).__name__


def _find_config(name: str) -> str:
    if Path(name).is_dir() and not Path(name, "config.json").is_file():
        raise _unusable(f"the folder {name} holds no model: it has no config.json")
    try:
        path: str = cached_file(name, "config.json")
    except (OSError, ValueError) as error:
        raise _unusable(
            f"{name} is neither a folder nor a model that can be fetched from Hugging Face. Check the name "
            f"(ORG/MODEL) and the connection; for a gated model, set HF_TOKEN. ({describe(error)})"
        ) from error
    return path


def _download_meter(name: str, notify: Callable[[str], None]) -> type:
    """A progress bar that reports in whole lines, which cannot garble the run's own display."""

    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"mininterval": _SECONDS_BETWEEN_NOTICES, "leave": False})

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.unit == "B" and self.total and msg is None:
                notify(f"downloading {name}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    return Meter


def _refuse_pickle(*_: object, **__: object) -> NoReturn:
    raise _unusable("the weights are pickled, and evald loads only safetensors")


def _unusable(message: str) -> Failure:
    return Failure(Cause.MODEL_UNUSABLE, message)
