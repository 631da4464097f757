"""Token sequences that go through the network together, padded on the left, with their attention cache."""

from dataclasses import dataclass
from typing import Any, Self

import torch
from torch.nn.functional import pad
from transformers.cache_utils import DynamicCache, DynamicLayer


def can_join(network: Any) -> bool:
    """Only a cache that keeps every position can be padded to fit another; a sliding window cannot."""
    layers = DynamicCache(config=network.config).layers
    return bool(layers) and all(type(layer) is DynamicLayer for layer in layers)


@dataclass
class Batch:
    network: Any
    mask: torch.Tensor  # rows by positions; 0 marks padding
    cache: Any = None
    logits: torch.Tensor = None  # of each row's next token

    @classmethod
    def start(cls, network: Any, prompts: list[list[int]]) -> Self:
        width = max(map(len, prompts))
        tokens = [[0] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        batch = cls(network, torch.tensor(mask, device=network.device))
        batch._forward(tokens)
        return batch

    def advance(self, tokens: list[int]) -> None:
        self.mask = pad(self.mask, (0, 1), value=1)
        self._forward([[token] for token in tokens])

    def keep(self, rows: list[int]) -> None:
        index = torch.tensor(rows, device=self.mask.device)
        self.mask, self.logits = self.mask[index], self.logits[index]
        self.cache.reorder_cache(index)

    def join(self, others: list[Self]) -> None:
        """Append the rows of other batches, and drop the padding that no row needs."""
        parts = [self, *others]
        width = max(int(part.mask.sum(dim=1).max()) for part in parts)

        def stack(states: list[torch.Tensor]) -> torch.Tensor:
            # Negative padding cuts.
            return torch.cat([pad(state, (0, 0, width - state.shape[-2], 0)) for state in states])

        for layers in zip(*(part.cache.layers for part in parts), strict=True):
            keys, values = stack([one.keys for one in layers]), stack([one.values for one in layers])
            for layer in layers:  # frees each part as it is copied
                layer.keys, layer.values = keys, values
        self.logits = torch.cat([part.logits for part in parts])
        self.mask = torch.cat([pad(part.mask, (width - part.mask.shape[1], 0)) for part in parts])

    def _forward(self, tokens: list[list[int]]) -> None:
        positions = (self.mask.cumsum(dim=1) - 1).clamp(min=0)
        output = self.network(
            input_ids=torch.tensor(tokens, device=self.mask.device),
            attention_mask=self.mask,
            position_ids=positions[:, -len(tokens[0]) :],
            cache=self.cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self.cache, self.logits = output.cache, output.logits[:, -1].float()
