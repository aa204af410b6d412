"""cnn.tl in JAX."""

import jax
import jax.numpy as jnp
from bench_jax import cross_entropy, descend

from bench import indices, layer, noise


def conv3x3(x, w):
    _, size, _, channels = x.shape
    if channels > 1:
        kernel = w.reshape(3, 3, channels, -1)
        return jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    padded = jnp.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])  # on one channel, a product of patches is faster
    patches = [padded[:, i : i + size, j : j + size] for i in range(3) for j in range(3)]
    return jnp.concatenate(patches, axis=-1).reshape(-1, 9) @ w


def loss(params, x, labels):
    for w, b in params[:-1]:
        n, size = x.shape[:2]
        x = conv3x3(x, w).reshape(n, size // 2, 2, size // 2, 2, -1).max(axis=(2, 4))
        x = jax.nn.relu(x + b)  # commutes with the pooling, and is a quarter of the work after it
    w, b = params[-1]
    return cross_entropy(x.reshape(len(x), -1) @ w + b, labels)


params = [layer(9, 32, 10), layer(9 * 32, 64, 20), layer(7 * 7 * 64, 10, 30)]
descend(loss, params, 1e-3, zip(noise([8, 64, 28, 28, 1], 1), indices([8, 64], 10, 2), strict=False))
