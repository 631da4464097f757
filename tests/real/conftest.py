"""These tests need the extra `local`, `ollama` on PATH and a network. Whatever is missing is a failure."""

import shutil

import pytest

from tests.real.models import SMOL, smol_folder
from tests.real.ollama import OllamaServer


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    """A real Ollama server that holds SmolLM2-135M-Instruct as `ollama.model`."""
    assert shutil.which("ollama"), "ollama is not on PATH; .ci/run shows how to install it"
    with OllamaServer(tmp_path_factory.mktemp("ollama")) as server:
        server.import_model(smol_folder())
        yield server


@pytest.fixture(scope="session")
def make_tiny(tmp_path_factory):
    """Saves a model with SmolLM2's tokenizer and a few random weights, and gives its folder."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    shape = {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 512,
        "initializer_range": 0.3,  # large enough that every position sways the output
        "eos_token_id": tokenizer.eos_token_id,
    }

    def make(kind="llama", **changes):
        folder = tmp_path_factory.mktemp(kind)
        torch.manual_seed(0)
        AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **shape | changes)).save_pretrained(
            folder
        )
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.fixture(scope="session")
def tiny(make_tiny):
    return make_tiny()
