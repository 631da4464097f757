"""lm-eval at its cheapest: no tokenizer, no cache, no log of samples and no intervals."""

import os

from job import ANSWER_PATTERN, CONCURRENCY, URL, prompts_and_keys

# Hugging Face's libraries read these as they are imported.
os.environ.update(
    HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", HF_UPDATE_DOWNLOAD_COUNTS="0"
)

import datasets
import lm_eval
from lm_eval.tasks import TaskManager

questions = datasets.Dataset.from_list([{"prompt": prompt, "key": key} for prompt, key in prompts_and_keys()])
task = {
    "task": "bench",
    "custom_dataset": lambda **_: {"test": questions},
    "test_split": "test",
    "output_type": "generate_until",
    "doc_to_text": "prompt",
    "doc_to_target": "key",
    "generation_kwargs": {"until": [], "max_gen_toks": 1024},
    "filter_list": [
        {
            "name": "letter",
            "filter": [{"function": "regex", "regex_pattern": ANSWER_PATTERN}, {"function": "take_first"}],
        }
    ],
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}
outcome = lm_eval.simple_evaluate(
    model="local-chat-completions",
    model_args={
        "model": "mock",
        "base_url": f"{URL}/chat/completions",
        "num_concurrent": CONCURRENCY,
        "tokenizer_backend": None,
    },
    tasks=[task],
    task_manager=TaskManager(include_defaults=False),
    apply_chat_template=True,
    log_samples=False,
    bootstrap_iters=0,
)
print(round(outcome["results"]["bench"]["exact_match,letter"] * len(questions)))
