"""gemm.tl in JAX."""

import jax
import numpy as np

from bench import magnitude, noise, run

jax.config.update("jax_cpu_enable_async_dispatch", False)
N = 1024
centres = np.arange(N) + 0.5
angles = np.pi / N * centres[:, None] * centres
factors = [jax.device_put(np.float32(np.sqrt(2 / N) * wave(angles))) for wave in (np.cos, np.sin)]
a, spare = jax.device_put([noise([N, N], 1), np.zeros([N, N], np.float32)])


@jax.jit(donate_argnums=2, keep_unused=True)
def product(a, factor, _spare):
    c = a @ factor
    return c, c[1, 2]


def step(factor):
    global a, spare
    (a, element), spare = product(a, factor, spare), a
    return element.block_until_ready()


run(step, zip(factors), lambda: magnitude([np.array(a)]))
