"""A made-up model behind the fake server."""

import math
import random

from tests.support.runs import gold
from tests.support.server import completion, verdict


def simulated_model(call):
    """Overconfident, but right more often when surer. Its token probability knows more."""
    rng = random.Random(call.number)
    stated = rng.choice([7, 8, 9, 9, 10, 10])
    right = rng.random() < {7: 0.35, 8: 0.55, 9: 0.8, 10: 0.97}[stated]
    answer = gold(call.number + (not right))
    if not call.body.get("logprobs"):
        return verdict(answer, stated)
    answer = answer if right or rng.random() < 0.5 else gold(call.number)
    token = {"token": answer, "logprob": math.log(rng.uniform(0.7 if right else 0.4, 1))}
    return completion(answer, logprobs={"content": [token | {"top_logprobs": [token]}]})
