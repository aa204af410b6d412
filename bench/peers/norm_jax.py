"""norm.tl in JAX."""

import jax
from bench_jax import descend

from bench import noise

ROWS, WIDTH = 4096, 1024


def score(params, weights):
    x, gain, bias = params
    centred = x - x.mean(1, keepdims=True)
    normed = centred * jax.lax.rsqrt((centred * centred).mean(1, keepdims=True) + 1e-5) * gain + bias
    return (jax.nn.softmax(jax.nn.gelu(normed, approximate=True)) * weights).sum()


params = noise([ROWS, WIDTH], 2), 1 + 0.1 * noise([WIDTH], 3), 0.1 * noise([WIDTH], 4)
descend(score, params, 0.02, [(1 + noise([ROWS, WIDTH], 1),)])
