"""kmeans.tl in PyTorch."""

import torch
from bench_torch import compiled, descend

from bench import noise


@compiled
def cost(params, points):
    return torch.mean(torch.amin(torch.sum((points[:, None] - params[0]) ** 2, dim=-1), dim=1))


descend(cost, [noise([50, 13], 2)], 1e-1, [(noise([20_000, 13], 1),)])
