"""gemm.tl in NumPy."""

import numpy as np

from bench import magnitude, noise, run

N = 1024
centres = np.arange(N) + 0.5
angles = np.pi / N * centres[:, None] * centres
factors = [np.float32(np.sqrt(2 / N) * wave(angles)) for wave in (np.cos, np.sin)]
a = noise([N, N], 1)
spare = np.empty_like(a)


def step(factor):
    global a, spare
    a, spare = np.matmul(a, factor, out=spare), a
    return a[1, 2]


run(step, zip(factors), lambda: magnitude([a]))
