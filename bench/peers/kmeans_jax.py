"""kmeans.tl in JAX."""

import jax.numpy as jnp
from bench_jax import descend

from bench import noise


def cost(centres, points):
    return jnp.mean(jnp.min(jnp.sum((points[:, None] - centres) ** 2, axis=-1), axis=1))


descend(cost, noise([50, 13], 2), 1e-1, [(noise([20_000, 13], 1),)])
