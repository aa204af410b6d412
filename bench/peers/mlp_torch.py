"""mlp.tl in PyTorch."""

import torch
import torch.nn.functional as F
from bench_torch import adam, compiled

from bench import indices, layer, noise


@compiled
def loss(params, x, labels):
    w1, b1, w2, b2, w3, b3 = params
    x = torch.addmm(b1, x, w1).relu_()
    x = torch.addmm(b2, x, w2).relu_()
    return F.cross_entropy(torch.addmm(b3, x, w3), labels)


params = layer(784, 256, 10) + layer(256, 128, 20) + layer(128, 10, 30)
adam(loss, params, 1e-5, zip(noise([8, 128, 784], 1), indices([8, 128], 10, 2), strict=False))
