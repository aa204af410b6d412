"""gpt.tl in JAX."""

import jax
import jax.numpy as jnp
import numpy as np
from bench_jax import adam, cross_entropy

from bench import indices, layer, noise

jax.config.update("jax_softmax_custom_jvp", True)
BATCH, CONTEXT, WIDTH, HEADS, VOCABULARY = 8, 128, 128, 4, 256


def dense(p, x):
    return x @ p[0] + p[1]


def norm(p, x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5) * p[0] + p[1]


def attention(qkv):
    q, k, v = (a.reshape(BATCH, CONTEXT, HEADS, -1).transpose(0, 2, 1, 3) for a in jnp.split(qkv, 3, axis=1))
    scores = jnp.where(np.tri(CONTEXT, dtype=bool), q * (WIDTH // HEADS) ** -0.5 @ k.mT, -jnp.inf)
    return (jax.nn.softmax(scores) @ v).transpose(0, 2, 1, 3).reshape(-1, WIDTH)


def loss(params, text):
    tokens, positions, blocks, last_norm, head = params
    x = (tokens[text[:, :-1]] + positions).reshape(-1, WIDTH)
    for attention_norm, qkv, project, mlp_norm, up, down in blocks:
        x += dense(project, attention(dense(qkv, norm(attention_norm, x))))
        x += dense(down, jax.nn.gelu(dense(up, norm(mlp_norm, x)), approximate=True))
    return cross_entropy(dense(head, norm(last_norm, x)), text[:, 1:].ravel())


def new_norm():
    return np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)


def new_block(salt):
    attend = new_norm(), layer(WIDTH, 3 * WIDTH, salt), layer(WIDTH, WIDTH, salt + 2)
    return *attend, new_norm(), layer(WIDTH, 4 * WIDTH, salt + 4), layer(4 * WIDTH, WIDTH, salt + 6)


blocks = [new_block(salt) for salt in (10, 20, 30, 40)]
params = noise([VOCABULARY, WIDTH], 2), noise([CONTEXT, WIDTH], 3), blocks, new_norm(), layer(WIDTH, VOCABULARY, 50)
adam(loss, params, 1e-4, zip(indices([8, BATCH, CONTEXT + 1], VOCABULARY, 1)))
