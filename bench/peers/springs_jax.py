"""springs.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import indices, noise


def spread(stiffness, start, a, b):
    def step(state, _):
        x, v = state
        d = x[a] - x[b]
        length = jnp.sqrt(jnp.sum(d * d, axis=1, keepdims=True) + 1e-6)
        pull = stiffness[:, None] * (length - 0.5) * d / length
        v = 0.99 * v + 0.01 * jnp.zeros_like(x).at[a].add(-pull).at[b].add(pull)
        return (x + 0.01 * v, v), None

    (x, _), _ = jax.lax.scan(step, (start, jnp.zeros_like(start)), length=100)
    return jnp.sum(x * x)


descend(
    spread,
    1 + 0.1 * noise([4000], 4),
    1e-2,
    [(noise([1000, 3], 3), indices([4000], 1000, 1), indices([4000], 1000, 2))],
)
