"""gnn.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import indices, noise


def energy(weights, h, sources, targets):
    for w in weights:
        h = jax.nn.relu((h + 0.1 * jnp.zeros_like(h).at[targets].add(h[sources])) @ w)
    return jnp.mean(h * h)


descend(
    energy,
    noise([3, 37, 37], 4) * 0.2,
    1e-2,
    [(noise([5003, 37], 3), indices([50_000], 5003, 1), indices([50_000], 5003, 2))],
)
