"""springs.tl in PyTorch."""

import torch
from bench_torch import compiled, descend

from bench import indices, noise


@compiled
def step(x, v, stiffness, a, b):
    d = x.index_select(0, a) - x.index_select(0, b)
    length = torch.sqrt(torch.sum(d * d, dim=1, keepdim=True) + 1e-6)
    pull = stiffness[:, None] * (length - 0.5) * d / length
    v = 0.99 * v + 0.01 * torch.zeros_like(x).index_add(0, a, -pull).index_add(0, b, pull)
    return x + 0.01 * v, v


def spread(params, start, a, b):
    x, v = start.clone().requires_grad_(), torch.zeros_like(start, requires_grad=True)  # no second compile
    for _ in range(100):
        x, v = step(x, v, params[0], a, b)
    return torch.sum(x * x)


descend(
    spread,
    [1 + 0.1 * noise([4000], 4)],
    1e-2,
    [(noise([1000, 3], 3), indices([4000], 1000, 1), indices([4000], 1000, 2))],
)
