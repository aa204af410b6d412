"""One product serves all components, with the means folded in as a column that meets a row of ones."""

import math

import numpy as np
import torch
from bench_torch import compiled, descend

from bench import noise64

POINTS, K, D = 5000, 25, 20


@compiled
def loss(params, columns):
    logits, means, log_diagonals, lowers = params
    factors = torch.diag_embed(log_diagonals.exp()) + lowers.tril(-1)
    affine = torch.cat([factors, -(factors * means[:, None]).sum(2, keepdim=True)], dim=2)
    white = (affine.view(K * D, D + 1) @ columns).view(K, D, POINTS)
    scores = (logits + log_diagonals.sum(1))[:, None] - 0.5 * white.square().sum(1)
    return logits.logsumexp(0) + 0.5 * D * math.log(2 * math.pi) - scores.logsumexp(0).mean()


params = noise64([K], 2), noise64([K, D], 3), noise64([K, D], 4) * 0.2, noise64([K, D, D], 5) * 0.2
descend(loss, params, 1e-3, [(np.vstack([noise64([POINTS, D], 1).T, np.ones(POINTS)]).copy(),)])
