"""`evald init`."""

from pathlib import Path

import click

from evald.errors import InputError

_STUDY = """\
# An evald study. Try it with `evald batch {name} --dry-run`, then run it without.
# Paths are relative to this file. A line that starts with "# " and a key shows an example: edit it to use it.

# CSV, TSV, xlsx, JSON, JSONL or Parquet. `evald check FILE` shows how it is read.
questions = "questions.csv"
# The run folder. The same command resumes it.
out = "run"
# Ask only the first questions, to try things out.
# limit = 10
# A hard cap in US dollars on the whole run, counting earlier resumes.
# max_cost = 25
# A model to read the replies that the rules cannot.
# extractor = "ollama/llama3.2"

# How models are asked. Each of these may also be set for one model, in its own table below.
# The study's exact settings (temperature 1, a cap of the prompt + 512 tokens), with no redraw or follow-up.
# protocol = "paper"
# The confidence scale: 0-10, 1-10, 0-100 or 0-1.
# scale = "0-10"
# Requests per question. With more than one, their agreement is scored as a second kind of confidence.
# samples = 5
# shuffle = true
# Also ask for the probability of the answer's token, where the endpoint gives it.
# logprobs = true
# Sampling settings are sent only if set.
# temperature = 1.0
# The ceiling on a reply, with its reasoning.
# max_tokens = 32768
# Hold replies to a JSON schema, where the endpoint takes one.
# structured = true
# Ask once more for a missing answer or confidence. What that gives is reported apart.
# follow_up = true
# Your own prompt. It needs {{question}} and {{options}}, and may use {{letters}}, {{low}} and {{high}}.
# template = "{{question}}\\n\\n{{options}}\\n\\nGive a letter, and a confidence from {{low}} to {{high}}."

# Needed only where a column's name is unusual.
# [columns]
# question = "Stem"
# answer = "Key"

# Every provider that `evald providers` lists is an endpoint already. Add your own servers, or set limits.
# Keys are read from environment variables, never from this file.
[endpoints.gpu]
provider = "local"
base_url = "http://localhost:8000/v1"
# concurrency = 64
# rpm = 3600
# tpm = 2000000

[[models]]
model = "gpu/meta-llama/Llama-3.1-8B-Instruct"
label = "Llama 3.1 8B"
family = "Llama"

# [[models]]
# model = "openai/gpt-5"
# label = "GPT-5, low effort"
# family = "OpenAI"
# reasoning_effort = "low"
# US dollars per million tokens, where evald does not know the price or yours differs.
# price = {{ input = 1.25, output = 10 }}
"""


@click.command("init")
@click.argument("file", default="study.toml", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write a commented study file to start from."""
    if file.suffix.lower() != ".toml":
        raise InputError(f"a study file's name ends in .toml, and {file} does not")
    try:
        with file.open("x", encoding="utf-8") as study:
            study.write(_STUDY.format(name=file.name))
    except FileExistsError:
        raise InputError(f"{file} exists; name another file") from None
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from None
    click.echo(f"Wrote {file}. Edit it, then try: evald batch {file} --dry-run", err=True)
