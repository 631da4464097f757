"""One reply as it is written: its prompt, its grammar and the choice of each token."""

import codecs

import llguidance
import torch

from evald.engine.hf.loading import ChatModel
from evald.wire.messages import Cause, Failure, Reply, Request, Sampling, Stop, Token

# With free whitespace between JSON tokens, a small model can spend its whole budget on blanks.
_JSON_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_ALTERNATIVES = 20


class Sequence:
    def __init__(self, ticket: int, request: Request, model: ChatModel) -> None:
        self.ticket = ticket
        self._model = model
        self._sampling = request.sampling
        self._scored: list[Token] | None = [] if request.logprobs else None
        self._characters = codecs.getincrementaldecoder("utf-8")("replace")  # one may span several tokens
        self._matcher = None
        switches = {}
        if request.schema is not None:
            grammar = llguidance.LLMatcher.grammar_from_json_schema(request.schema, defaults=_JSON_LAYOUT)
            self._matcher = llguidance.LLMatcher(model.vocabulary, grammar, log_level=0)
            self._check_grammar()
            switches["enable_thinking"] = False  # the grammar leaves no room for a thinking block
        chat = [{"role": message.role, "content": message.content} for message in request.messages]
        self.tokens: list[int] = model.tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=False, **switches
        )
        self._prompt_length = len(self.tokens)
        limits = (self._prompt_length + request.max_tokens, model.context, request.sampling.context_window)
        self._longest = min(filter(None, limits))
        self.stop: Stop | None = "overflow" if self._prompt_length >= self._longest else None

    def extend(self, logits: torch.Tensor) -> None:
        """Choose the next token, and set `stop` if it is the last."""
        if self._matcher is not None:
            allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
            self._check_grammar()
            logits = logits.masked_fill(allowed[: len(logits)].to(logits.device) == 0, -torch.inf)
        token = sample(logits, self._sampling)
        self.tokens.append(token)
        if self._scored is not None and token not in self._model.end_tokens:
            self._scored.append(self._score(token, logits))
        if token in self._model.end_tokens or self._completes_json(token):
            self.stop = "end"
        elif len(self.tokens) >= self._longest:
            self.stop = "length"

    def reply(self) -> Reply:
        assert self.stop is not None
        written = self.tokens[self._prompt_length :]
        # Other special tokens stay: they may mark where reasoning ends.
        shown = [token for token in written if token not in self._model.end_tokens]
        return Reply(
            self._model.tokenizer.decode(shown, clean_up_tokenization_spaces=False),
            self.stop,
            served_model=self._model.served_name,
            input_tokens=self._prompt_length,
            output_tokens=len(written),
            tokens=tuple(self._scored or ()),
        )

    def _score(self, token: int, logits: torch.Tensor) -> Token:
        """After the schema's mask, so that the options' probabilities add up to 1, and before temperature
        and top_p, under which a greedy reply would always be certain.
        """
        logprobs = torch.log_softmax(logits, dim=0)
        values, likeliest = logprobs.topk(_ALTERNATIVES)
        spell = self._model.vocabulary.decode_bytes
        text = self._characters.decode(spell([token]))
        rivals = (
            (spell([other]).decode(errors="replace"), value)
            for other, value in zip(likeliest.tolist(), values.tolist(), strict=True)
            if other != token and value > -torch.inf
        )
        return Token(text, ((text, float(logprobs[token])), *rivals))

    def _completes_json(self, token: int) -> bool:
        if self._matcher is None:
            return False
        self._matcher.consume_token(token)
        self._check_grammar()
        return bool(self._matcher.is_stopped())

    def _check_grammar(self) -> None:
        if self._matcher is not None and self._matcher.is_error():
            reason = self._matcher.get_error().partition("\n")[0]
            raise Failure(Cause.BAD_REQUEST, f"cannot hold the reply to the schema: {reason}")


def sample(logits: torch.Tensor, sampling: Sampling) -> int:
    best, token = logits.max(dim=0)
    if not best.isfinite():
        raise Failure(Cause.MODEL_UNUSABLE, "the model's output is not a number: its weights may be damaged")
    if sampling.temperature == 0:
        return int(token)
    weights = torch.softmax((logits - best) / (sampling.temperature or 1), dim=0)
    if sampling.top_p is not None and sampling.top_p < 1:
        ranked, order = weights.sort(descending=True)
        weights[order[ranked.cumsum(dim=0) - ranked >= sampling.top_p]] = 0
    return int(torch.multinomial(weights, 1))
