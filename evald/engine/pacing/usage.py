"""How many tokens a request is likely to use."""

from evald.engine.pacing.ticket import Tokens
from evald.wire.messages import Reply

_FIRST_OUTPUT = 512
_MEMORY = 200  # replies


class Usage:
    def __init__(self) -> None:
        self._replies = 0
        self._output: float = _FIRST_OUTPUT
        self._input = self._input_estimate = 1.0

    def expect(self, prompt_estimate: int, max_tokens: int) -> Tokens:
        return Tokens(
            prompt_estimate * self._input / self._input_estimate, min(self._output, max_tokens), max_tokens
        )

    def observe(self, prompt_estimate: int, reserved: Tokens, reply: Reply) -> Tokens:
        """What the request used. Where a server reports nothing, the reply's length stands in."""
        output = reply.output_tokens or (len(reply.text) + len(reply.reasoning)) / 4
        used = Tokens(reply.input_tokens or prompt_estimate, output, reserved.cap)
        self._replies += 1
        weight = 1 / min(self._replies, _MEMORY)
        self._output += weight * (used.output - self._output)
        self._input += weight * (used.input - self._input)
        self._input_estimate += weight * (max(prompt_estimate, 1) - self._input_estimate)
        return used


class Arrears:
    """The difference between tokens reserved and used, worked off over the requests that follow.

    Settling each at once would make the flow as uneven as the replies, and a refund would go out as a burst.
    """

    _SHARE = 0.1
    _LARGEST_DISCOUNT = 0.03
    _LARGEST_REFUND = 10  # requests' worth: allowance that went unused for long is gone at the provider

    def __init__(self) -> None:
        self._balance = 0.0

    def add(self, tokens: float) -> None:
        self._balance += tokens

    def price(self, cost: float) -> float:
        """What to charge for a request that is expected to cost so much."""
        self._balance = max(self._balance, -self._LARGEST_REFUND * cost)
        instalment = max(self._balance * self._SHARE, -self._LARGEST_DISCOUNT * cost)
        self._balance -= instalment
        return cost + instalment
