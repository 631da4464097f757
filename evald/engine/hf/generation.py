"""Continuous batching: a sequence leaves the batch when it ends, and a waiting one takes its place."""

import sys
from collections import deque
from collections.abc import Callable

import torch

from evald.engine.hf.batch import Batch, can_join
from evald.engine.hf.loading import ChatModel
from evald.engine.hf.protocol import Answered, Event, Failed
from evald.engine.hf.sequence import Sequence
from evald.wire.messages import Cause, Failure, Request

# Only CUDA has an error type for it: these are the words of the GPU allocators and of the CPU's.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


class Generator:
    def __init__(self, model: ChatModel, emit: Callable[[Event], None]) -> None:
        self._model = model
        self._emit = emit
        self._can_join = can_join(model.network)
        self._most_rows = sys.maxsize  # the engine's concurrency is the limit until memory runs out
        self._waiting: deque[Sequence] = deque()
        self._rows: list[Sequence] = []
        self._batch: Batch | None = None
        self._cancelled: set[int] = set()

    @property
    def busy(self) -> bool:
        return bool(self._rows or self._waiting)

    def add(self, ticket: int, request: Request) -> None:
        try:
            sequence = Sequence(ticket, request, self._model)
        except Failure as failure:
            self._emit(Failed(ticket, failure.cause, str(failure)))
            return
        if sequence.stop is None:
            self._waiting.append(sequence)
        else:
            self._emit(Answered(ticket, sequence.reply()))

    def cancel(self, ticket: int) -> None:
        self._waiting = deque(sequence for sequence in self._waiting if sequence.ticket != ticket)
        self._cancelled.add(ticket)

    def step(self) -> None:
        """Write one token of every sequence in the batch."""
        try:
            with torch.inference_mode():
                self._admit()
                self._advance()
        except RuntimeError as error:
            if not any(words in str(error) for words in _OUT_OF_MEMORY):
                raise
            self._halve()

    def _admit(self) -> None:
        room = min(len(self._waiting), self._most_rows - len(self._rows))
        if not room or (self._rows and not self._can_join):
            return
        newcomers = [self._waiting.popleft() for _ in range(room)]
        self._rows += newcomers
        network, prompts = self._model.network, [sequence.tokens for sequence in newcomers]
        if not self._can_join:
            self._batch = Batch.start(network, prompts)
            return
        # Read one by one, no prompt pays for padding to the length of the longest.
        parts = [Batch.start(network, [prompt]) for prompt in prompts]
        self._batch = self._batch or parts.pop(0)
        self._batch.join(parts)

    def _advance(self) -> None:
        assert self._batch is not None
        kept = [row for row, logits in enumerate(self._batch.logits) if self._extend(self._rows[row], logits)]
        self._cancelled.clear()
        dropped = len(self._rows) - len(kept)
        self._rows = [self._rows[row] for row in kept]
        if not kept:
            self._batch = None
            return
        if dropped:
            self._batch.keep(kept)
        self._batch.advance([sequence.tokens[-1] for sequence in self._rows])

    def _extend(self, sequence: Sequence, logits: torch.Tensor) -> bool:
        """Give the sequence its next token, and say whether it goes on."""
        if sequence.ticket in self._cancelled:
            return False
        try:
            sequence.extend(logits)
        except Failure as failure:
            self._emit(Failed(sequence.ticket, failure.cause, str(failure)))
            return False
        if sequence.stop is not None:
            self._emit(Answered(sequence.ticket, sequence.reply()))
        return sequence.stop is None

    def _halve(self) -> None:
        """Sequences go back to wait with what they have written, so a restart favours no short reply."""
        rows, self._rows, self._batch = self._rows, [], None
        if len(rows) == 1:
            self._emit(Failed(rows[0].ticket, Cause.BAD_REQUEST, "out of memory, even for this prompt alone"))
            return
        self._most_rows = len(rows) // 2
        self._waiting.extendleft(sequence for sequence in reversed(rows) if sequence.stop is None)
