"""The cells of an anti-diagonal are independent, so the table is filled one such vector at a time."""

import torch
import torch.nn.functional as F
from bench_torch import compiled, descend

from bench import noise64

N, GAP, FAR, CHUNK = 300, 0.5, 1e9, 10


@compiled
def advance(older, old, costs):
    """Works on the negated table, where the soft minimum is logaddexp."""
    for cost in costs.unbind():
        gapped = old - GAP
        new = torch.logaddexp(older[:-1] - cost, torch.logaddexp(gapped[:-1], gapped[1:]))
        older, old = old, torch.cat([gapped[:1], new])
    return older, old


def distance(pair):
    """Element i of diagonal d is table[i, d - i]. Cells left of the table stay near FAR, and carry no weight."""
    a, b = pair
    costs = (a - F.pad(b.flip(0), (N, N)).unfold(0, N, 1)[1:].flip(0)).square().contiguous()
    older = a.new_full([N + 1], -FAR, requires_grad=True)  # as later diagonals: no second compile
    old = torch.cat([a.new_zeros(1), older[1:]])
    for chunk in costs.split(CHUNK):
        older, old = advance(older, old, chunk)
    return -old[N]


descend(distance, (noise64([N], 1), noise64([N], 2)), 1e-4)
