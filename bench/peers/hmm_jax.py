"""hmm.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import descend

from bench import indices, noise


def surprise(model, symbols):
    moves, emissions = map(jax.nn.log_softmax, model)

    def step(alpha, emitted):
        return jax.nn.logsumexp(alpha[:, None] + moves, axis=0) + emitted, None

    alpha, _ = jax.lax.scan(step, jnp.zeros(45), emissions.T[symbols])
    return -jax.nn.logsumexp(alpha)


descend(surprise, [noise([45, 45], 2), noise([45, 30], 3)], 1e-2, [(indices([1000], 30, 1),)])
