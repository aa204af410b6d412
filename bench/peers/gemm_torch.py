"""gemm.tl in PyTorch."""

import numpy as np
import torch
from bench_torch import run, tensors

from bench import noise

N = 1024
centres = np.arange(N) + 0.5
angles = np.pi / N * centres[:, None] * centres
factors = tensors(np.float32(np.sqrt(2 / N) * wave(angles)) for wave in (np.cos, np.sin))
(a,) = tensors([noise([N, N], 1)])
spare = torch.empty_like(a)


def step(factor):
    global a, spare
    a, spare = torch.mm(a, factor, out=spare), a
    return a[1, 2]


run(step, zip(factors), lambda: [a])
