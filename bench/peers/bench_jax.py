"""Training loops for the JAX peers: one jit over the whole step, with its state donated."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import tree

from bench import magnitude, run

jax.config.update("jax_cpu_enable_async_dispatch", False)


def train(update, state, batches, gradient_norm):
    """update(state, *batch) gives (state, loss). gradient_norm reads the state after the first step."""
    update = jax.jit(update, donate_argnums=0, keep_unused=True)
    state = jax.device_put(state)

    def step(*batch):
        nonlocal state
        state, loss = update(state, *batch)
        return loss.block_until_ready()  # the outputs of one jit become ready together

    run(step, jax.device_put(list(batches)), lambda: gradient_norm(state))


def moved(before, after):
    return magnitude(a - np.array(b) for a, b in zip(tree.leaves(before), tree.leaves(after), strict=False))


def descend(loss, params, rate, batches=((),)):
    def update(params, *batch):
        value, g = jax.value_and_grad(loss)(params, *batch)
        return tree.map(lambda p, g: p - rate * g, params, g), value

    train(update, params, batches, lambda after: moved(params, after) / rate)


def adam(loss, params, rate, batches):
    def update(state, *batch):
        params, m, v, t = state
        value, g = jax.value_and_grad(loss)(params, *batch)
        m = tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
        v = tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
        size, scale = rate / (1 - 0.9**t), jax.lax.rsqrt(1 - 0.999**t)
        params = tree.map(lambda p, m, v: p - size * m / (jnp.sqrt(v) * scale + 1e-8), params, m, v)
        return (params, m, v, t + 1), value

    state = params, tree.map(np.zeros_like, params), tree.map(np.zeros_like, params), np.float32(1)
    train(update, state, batches, lambda state: magnitude(map(np.array, tree.leaves(state[1]))) / 0.1)


def cross_entropy(logits, labels):
    hot = jax.nn.one_hot(labels, logits.shape[-1])
    return -jnp.mean(jnp.sum(jax.nn.log_softmax(logits) * hot, axis=-1))
