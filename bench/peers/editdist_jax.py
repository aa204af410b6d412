"""The cells of an anti-diagonal are independent, so the table is filled one such vector at a time."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import noise64

jax.config.update("jax_enable_x64", True)
N, GAP, FAR = 300, 0.5, 1e9


def soft_min(x, y, z):
    low = jax.lax.stop_gradient(jnp.minimum(jnp.minimum(x, y), z))
    return low - jnp.log(jnp.exp(low - x) + jnp.exp(low - y) + jnp.exp(low - z))


def distance(pair):
    """Element i of diagonal d is table[i, d - i]. Cells left of the table stay near FAR, and carry no weight."""
    a, b = pair
    backwards = jnp.pad(b[::-1], N)

    def advance(diagonals, d):
        older, old = diagonals
        change = older[:-1] + (a - jax.lax.dynamic_slice(backwards, [2 * N + 1 - d], [N])) ** 2
        new = soft_min(change, old[:-1] + GAP, old[1:] + GAP)
        return (old, jnp.concatenate([GAP * d[None], new])), None

    far = jnp.full(N + 1, FAR)
    (_, last), _ = jax.lax.scan(advance, (far, far.at[0].set(0)), jnp.arange(1, 2 * N + 1))
    return last[N]


descend(distance, (noise64([N], 1), noise64([N], 2)), 1e-4)
