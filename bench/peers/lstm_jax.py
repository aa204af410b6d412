"""lstm.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import layer, noise

TIME, BATCH, INPUTS, HIDDEN = 100, 16, 32, 64


def loss(params, xs, targets):
    w, b, recurrent = params

    def cell(state, driven):
        h, c = state
        admit, keep, candidate, emit = jnp.split(driven + h @ recurrent, 4, axis=1)
        c = jax.nn.sigmoid(keep) * c + jax.nn.sigmoid(admit) * jnp.tanh(candidate)
        h = jax.nn.sigmoid(emit) * jnp.tanh(c)
        return (h, c), h

    zero = jnp.zeros([BATCH, HIDDEN])
    driven = (xs.reshape(-1, INPUTS) @ w + b).reshape(TIME, BATCH, -1)  # one product for all time steps
    _, hs = jax.lax.scan(cell, (zero, zero), driven)
    return jnp.mean((hs - targets) ** 2)


params = *layer(INPUTS, 4 * HIDDEN, 10), noise([HIDDEN, 4 * HIDDEN], 20) * 0.2
descend(loss, params, 0.1, zip(noise([8, TIME, BATCH, INPUTS], 1), noise([8, TIME, BATCH, HIDDEN], 2), strict=False))
