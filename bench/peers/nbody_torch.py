"""nbody.tl in PyTorch."""

from bench_torch import compiled, descend

from bench import noise

N, SOFTENING = 2000, 0.01


@compiled
def energy(params, mass):
    squares = sum((x[:, None] - x).square() for x in params[0])  # a plane for each coordinate vectorises well
    return -0.5 * (mass[:, None] * mass * (squares + SOFTENING).rsqrt()).sum()


descend(energy, [noise([N, 3], 2).T.copy()], 2e-8, [(1 + 0.5 * noise([N], 1),)])
