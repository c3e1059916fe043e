"""The convolutional networks as they are usually written: padded, in float32, with torch's own convolution."""

import torch
from torch import Tensor
from torch.nn import functional

from answerpick.neural.qacnn import QaCnn


def plain_vectors(network: QaCnn, texts: list[Tensor], passage: bool, length: int) -> Tensor:
    """Uses the network's weights, and none of its code."""
    recipe, tower = network.recipe, network.towers[-int(passage)]
    ids = torch.stack([functional.pad(text, (0, length - len(text))) for text in texts])
    lengths = torch.tensor([len(text) for text in texts])
    mask = (torch.arange(length) < lengths[:, None])[:, None]  # (batch, 1, length)

    def convolve(states: Tensor, layer: torch.nn.Linear) -> Tensor:
        kernel = layer.weight.view(len(layer.weight), -1, states.shape[1]).transpose(1, 2)
        return functional.conv1d(functional.pad(states * mask, (0, kernel.shape[2] - 1)), kernel, layer.bias)

    states = tower.hidden(functional.embedding(ids, network.embedding)).tanh().transpose(1, 2)
    scores = torch.cat([convolve(states, layer) for layer in tower.first], dim=1)  # (batch, filters, length)
    if tower.second is not None:
        inner = scores.tanh()
        scores = convolve(inner, tower.second) + (inner if recipe.second == "residual" else 0)
    if recipe.side_bias and recipe.k == 1:
        scores = scores.relu()
    scores = scores.masked_fill(~mask, -torch.inf)
    if recipe.k == 1:
        pooled = scores.max(dim=2).values
    else:
        pooled = scores.topk(recipe.k).values.nan_to_num(neginf=0).sum(dim=2) / lengths.clamp(max=recipe.k)[:, None]
        pooled = pooled.relu() if recipe.side_bias else pooled
    vectors = (pooled + network.side_bias[int(passage)] if recipe.side_bias else pooled).tanh()
    return network.last[-int(passage)](vectors).tanh() if len(network.last) else vectors
