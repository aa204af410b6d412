"""One product serves all components, with the means folded in as a column that meets a row of ones."""

import jax
import jax.numpy as jnp
import numpy as np
from bench_jax import descend
from jax.nn import logsumexp

from bench import noise64

jax.config.update("jax_enable_x64", True)
POINTS, K, D = 5000, 25, 20


def loss(params, columns):
    logits, means, log_diagonals, lowers = params
    factors = jnp.exp(log_diagonals)[:, None] * jnp.eye(D) + jnp.tril(lowers, -1)
    affine = jnp.concatenate([factors, -factors @ means[..., None]], axis=2)
    white = (affine.reshape(K * D, D + 1) @ columns).reshape(K, D, POINTS)
    scores = (logits + log_diagonals.sum(1))[:, None] - 0.5 * (white * white).sum(1)
    return logsumexp(logits) + 0.5 * D * jnp.log(2 * jnp.pi) - logsumexp(scores, axis=0).mean()


params = noise64([K], 2), noise64([K, D], 3), noise64([K, D], 4) * 0.2, noise64([K, D, D], 5) * 0.2
descend(loss, params, 1e-3, [(np.vstack([noise64([POINTS, D], 1).T, np.ones(POINTS)]),)])
