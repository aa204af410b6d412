"""heat.tl in PyTorch."""

import torch.nn.functional as F
from bench_torch import compiled, descend

from bench import noise

N, STEPS, CHUNK = 256, 100, 2


@compiled
def diffuse(u):
    for _ in range(CHUNK):
        centre = u[1:-1, 1:-1]
        laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre
        u = u + F.pad(0.1 * (1 + centre * centre) * laplacian, (1, 1, 1, 1))
    return u


def misfit(params, target):
    (u,) = params
    for _ in range(STEPS // CHUNK):
        u = diffuse(u)
    return F.mse_loss(u, target, reduction="sum")


descend(misfit, [noise([N, N], 2) * 0.5], 5e-5, [(noise([N, N], 1),)])
