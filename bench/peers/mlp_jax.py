"""mlp.tl in JAX."""

import jax
from bench_jax import adam, cross_entropy

from bench import indices, layer, noise


def loss(params, x, labels):
    for w, b in params[:-1]:
        x = jax.nn.relu(x @ w + b)
    w, b = params[-1]
    return cross_entropy(x @ w + b, labels)


params = [layer(784, 256, 10), layer(256, 128, 20), layer(128, 10, 30)]
adam(loss, params, 1e-5, zip(noise([8, 128, 784], 1), indices([8, 128], 10, 2), strict=False))
