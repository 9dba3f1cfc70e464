"""Attention within each input of a pack, whose inputs lie end to end from the shortest to the longest."""

from collections.abc import Callable

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from arcvec.native.arrays import Longs, ranges

PACKED_ATTENTION = "arcvec_packed"
_BACKENDS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]  # Not cuDNN's, which plans anew for each shape

# From queries, keys and values of (subwords, heads, head size), and the scale of their products, to the same shape
Attend = Callable[[list[Tensor], float], Tensor]


def attention_within(lengths: Longs, device: torch.device) -> Attend:
    """Choose the faster way: a CPU pays for padding, and a GPU for each call."""
    return attention_by_length(lengths) if device.type == "cpu" else padded_attention(lengths, device)


def attention_by_length(lengths: Longs) -> Attend:
    """Make one call for the inputs of each length."""
    distinct, counts = np.unique(lengths, return_counts=True)
    shapes, sizes = list(zip(counts.tolist(), distinct.tolist(), strict=True)), (counts * distinct).tolist()

    def attend(tensors: list[Tensor], scale: float) -> Tensor:
        attended = []
        for shape, *group in zip(shapes, *(tensor.split(sizes) for tensor in tensors), strict=True):
            queries, keys, values = (tensor.unflatten(0, shape).transpose(1, 2) for tensor in group)
            mixed = scaled_dot_product_attention(queries, keys, values, scale=scale)
            attended.append(mixed.transpose(1, 2).flatten(0, 1))
        return torch.cat(attended)

    return attend


def padded_attention(lengths: Longs, device: torch.device) -> Attend:
    """Make one call for all the inputs, each padded to the longest."""
    count, longest = len(lengths), int(lengths.max())
    places = torch.as_tensor(ranges(np.arange(count) * longest, lengths), device=device)
    is_real = torch.as_tensor(np.arange(longest) < lengths[:, None], device=device)

    def padded(tensor: Tensor) -> Tensor:
        rows = tensor.new_zeros((count * longest, *tensor.shape[1:])).index_copy_(0, places, tensor)
        return rows.unflatten(0, (count, longest)).transpose(1, 2)

    def attend(tensors: list[Tensor], scale: float) -> Tensor:
        queries, keys, values = map(padded, tensors)
        with sdpa_kernel(_BACKENDS):
            mixed = scaled_dot_product_attention(queries, keys, values, is_real[:, None, None], scale=scale)
        return mixed.transpose(1, 2).flatten(0, 1).index_select(0, places)

    return attend


def _packed_attention(
    module: object,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    *,
    attend: Attend,
    scaling: float,
    **_: object,
) -> tuple[Tensor, None]:
    """Be called as `transformers` calls an attention: with tensors of (1, heads, subwords, head size)."""
    return attend([tensor[0].transpose(0, 1) for tensor in (query, key, value)], scaling)[None], None


transformers.AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
