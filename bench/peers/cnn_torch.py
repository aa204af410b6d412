"""cnn.tl in PyTorch."""

import torch
import torch.nn.functional as F
from bench_torch import compiled, descend

from bench import indices, layer, noise


def conv3x3(inputs, outputs, salt):
    w, b = layer(9 * inputs, outputs, salt)
    w = torch.tensor(w).view(3, 3, inputs, outputs).permute(3, 2, 0, 1)
    return [w.clone(memory_format=torch.channels_last), b]


@compiled
def loss(params, x, labels):
    w1, b1, w2, b2, w3, b3 = params
    x = x.permute(0, 3, 1, 2)  # channels_last
    x = F.max_pool2d(F.conv2d(x, w1, b1, padding=1), 2).relu()  # relu commutes with the pooling
    x = F.max_pool2d(F.conv2d(x, w2, b2, padding=1), 2).relu()
    return F.cross_entropy(torch.addmm(b3, x.permute(0, 2, 3, 1).flatten(1), w3), labels)


params = conv3x3(1, 32, 10) + conv3x3(32, 64, 20) + layer(7 * 7 * 64, 10, 30)
descend(loss, params, 1e-3, zip(noise([8, 64, 28, 28, 1], 1), indices([8, 64], 10, 2), strict=False))
