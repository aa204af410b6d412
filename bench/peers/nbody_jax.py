"""nbody.tl in JAX."""

import jax
from bench_jax import descend

from bench import noise

N, SOFTENING, BLOCK = 2000, 0.01, 250


def energy(p, mass):
    @jax.checkpoint
    def row(particle):
        position, own_mass = particle
        squares = sum((position[k] - planes[k]) ** 2 for k in range(3))
        return own_mass * (mass * jax.lax.rsqrt(squares + SOFTENING)).sum()

    planes = p.T  # a vector for each coordinate vectorises well, and blocks of rows stay in cache
    return -0.5 * jax.lax.map(row, (p, mass), batch_size=BLOCK).sum()


descend(energy, noise([N, 3], 2), 2e-8, [(1 + 0.5 * noise([N], 1),)])
