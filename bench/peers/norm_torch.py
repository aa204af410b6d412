"""norm.tl in PyTorch."""

import torch.nn.functional as F
from bench_torch import compiled, descend

from bench import noise

ROWS, WIDTH = 4096, 1024


@compiled
def score(params, weights):
    x, gain, bias = params
    return (F.gelu(F.layer_norm(x, [WIDTH], gain, bias), approximate="tanh").softmax(1) * weights).sum()


params = noise([ROWS, WIDTH], 2), 1 + 0.1 * noise([WIDTH], 3), 0.1 * noise([WIDTH], 4)
descend(score, params, 0.02, [(1 + noise([ROWS, WIDTH], 1),)])
