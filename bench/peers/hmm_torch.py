"""hmm.tl in PyTorch."""

import torch
from bench_torch import compiled, descend

from bench import indices, noise


@compiled
def step(alpha, moves, emitted):
    return torch.logsumexp(alpha[:, None] + moves, dim=0) + emitted


def surprise(model, symbols):
    moves, emissions = (torch.log_softmax(p, dim=1) for p in model)
    alpha = moves.new_zeros(45, requires_grad=True)  # as later steps: no second compile
    for emitted in emissions.T[symbols].unbind():
        alpha = step(alpha, moves, emitted)
    return -torch.logsumexp(alpha, dim=0)


descend(surprise, [noise([45, 45], 2), noise([45, 30], 3)], 1e-2, [(indices([1000], 30, 1),)])
