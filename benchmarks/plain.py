"""The networks as they are usually written: padded, in float32, with torch's own convolution."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from answerpick.neural.qacnn import QaCnn
from answerpick.neural.reply_networks import ReplyEncoder


def plain_vectors(network: QaCnn, texts: list[Tensor], passage: bool, length: int) -> Tensor:
    """Uses the network's weights, and none of its code."""
    recipe, tower = network.recipe, network.towers[-int(passage)]
    ids = torch.stack([functional.pad(text, (0, length - len(text))) for text in texts])
    lengths = torch.tensor([len(text) for text in texts])
    mask = (torch.arange(length) < lengths[:, None])[:, None]  # (batch, 1, length)

    states = tower.hidden(functional.embedding(ids, network.embedding)).tanh().transpose(1, 2)
    scores = torch.cat([_convolved(states * mask, layer) for layer in tower.first], dim=1)  # (batch, filters, length)
    if tower.second is not None:
        inner = scores.tanh()
        scores = _convolved(inner * mask, tower.second) + (inner if recipe.second == "residual" else 0)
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


def plain_reply_vectors(network: ReplyEncoder, texts: Sequence[Tensor], length: int) -> Tensor:
    """A recurrent preset's vectors for replies, with every text padded to `length`."""
    ids = torch.stack([functional.pad(text, (0, length - len(text))) for text in texts])
    lengths = torch.tensor([len(text) for text in texts])
    states = network.embedding(ids) * (torch.arange(length) < lengths[:, None])[..., None]
    if network.before:
        states = torch.cat([_convolved(states.transpose(1, 2), layer) for layer in network.before], 1).relu().mT
    return network.cell(states)[0][torch.arange(len(texts)), lengths - 1]


def _convolved(states: Tensor, layer: torch.nn.Linear) -> Tensor:
    kernel = layer.weight.view(len(layer.weight), -1, states.shape[1]).transpose(1, 2)
    return functional.conv1d(functional.pad(states, (0, kernel.shape[2] - 1)), kernel, layer.bias)
