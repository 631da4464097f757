"""inspect-ai with its default log and no display."""

import os

from job import ANSWER_PATTERN, CONCURRENCY, URL, prompts_and_keys

os.environ.update(MOCK_BASE_URL=URL, MOCK_API_KEY="mock", INSPECT_EVAL_CTL_SERVER="false", HF_HUB_OFFLINE="1")

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import pattern

samples = [Sample(input=prompt, target=key) for prompt, key in prompts_and_keys()]
task = inspect_ai.Task(dataset=samples, scorer=pattern(ANSWER_PATTERN))
(log,) = inspect_ai.eval(task, model="openai-api/mock/mock", max_connections=CONCURRENCY, display="none")
(score,) = log.results.scores
print(round(score.metrics["accuracy"].value * log.results.completed_samples))
