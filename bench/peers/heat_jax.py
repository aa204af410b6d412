"""heat.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import noise

N, STEPS = 256, 100


@jax.checkpoint
def diffuse(u, _):
    centre = u[1:-1, 1:-1]
    laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre
    return u + jnp.pad(0.1 * (1 + centre * centre) * laplacian, 1), None


def misfit(start, target):
    u, _ = jax.lax.scan(diffuse, start, length=STEPS)
    return jnp.sum((u - target) ** 2)


descend(misfit, noise([N, N], 2) * 0.5, 5e-5, [(noise([N, N], 1),)])
