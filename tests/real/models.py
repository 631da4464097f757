"""The smallest real chat model, and requests for it."""

from pathlib import Path

from evald.wire.messages import Message, Request, Sampling

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_FILES = (
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)


def smol_folder():
    from huggingface_hub import hf_hub_download

    (folder,) = {Path(hf_hub_download(SMOL, name)).parent for name in _FILES}
    return folder


def ask(model, prompt="Name a bone.", max_tokens=8, schema=None, temperature=0):
    return Request(
        str(model), (Message("user", prompt),), max_tokens, Sampling(temperature=temperature), schema
    )
