"""ode.tl in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from bench_jax import descend

jax.config.update("jax_enable_x64", True)
STEPS, DT = 10_000, 0.002


def swing(params):
    anchor, link, damping, bumper, *start = params

    def slope(y):
        pull = link * (y[1] - y[0])
        force = pull - anchor * y[0] - damping * y[2] + jnp.where(y[0] < 0, bumper * y[0] * y[0], 0)
        return y[2], y[3], force, -pull - damping * y[3]

    def ahead(y, dt, k):
        return [a + dt * b for a, b in zip(y, k, strict=False)]

    @jax.checkpoint
    def advance(y, _):
        k1 = slope(y)
        k2 = slope(ahead(y, DT / 2, k1))
        k3 = slope(ahead(y, DT / 2, k2))
        k4 = slope(ahead(y, DT, k3))
        y = ahead(y, DT / 6, [a + 2 * b + 2 * c + d for a, b, c, d in zip(k1, k2, k3, k4, strict=False)])
        return y, y[1]

    _, positions = jax.lax.scan(advance, start, length=STEPS)
    return DT * jnp.sum(positions * positions)


descend(swing, np.array([4, 2.5, 0.3, 3, 1, 0.5, 0, -0.25]), 1e-6)
