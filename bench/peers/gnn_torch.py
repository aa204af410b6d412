"""gnn.tl in PyTorch."""

import torch
from bench_torch import compiled, descend

from bench import indices, noise


@compiled
def energy(params, h, sources, targets):
    for w in params[0]:
        h = torch.relu((h + 0.1 * torch.zeros_like(h).index_add(0, targets, h.index_select(0, sources))) @ w)
    return torch.mean(h * h)


descend(
    energy,
    [noise([3, 37, 37], 4) * 0.2],
    1e-2,
    [(noise([5003, 37], 3), indices([50_000], 5003, 1), indices([50_000], 5003, 2))],
)
