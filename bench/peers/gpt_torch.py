"""gpt.tl in PyTorch."""

import torch
import torch.nn.functional as F
from bench_torch import adam, compiled

from bench import indices, layer, noise

BATCH, CONTEXT, WIDTH, HEADS, VOCABULARY = 8, 128, 128, 4, 256


def dense(w, b, x):
    return torch.addmm(b, x, w)


def norm(gain, bias, x):
    return F.layer_norm(x, [WIDTH], gain, bias)


def block(p, x):
    q, k, v = dense(*p[2:4], norm(*p[0:2], x)).view(BATCH, CONTEXT, 3, HEADS, -1).unbind(2)
    heads = F.scaled_dot_product_attention(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), is_causal=True)
    x = x + dense(*p[4:6], heads.transpose(1, 2).reshape(-1, WIDTH))
    return x + dense(*p[10:12], F.gelu(dense(*p[8:10], norm(*p[6:8], x)), approximate="tanh"))


@compiled
def loss(params, text):
    x = (F.embedding(text[:, :-1], params[0]) + params[1]).view(-1, WIDTH)
    for first in range(2, len(params) - 4, 12):
        x = block(params[first : first + 12], x)
    return F.cross_entropy(dense(*params[-2:], norm(*params[-4:-2], x)), text[:, 1:].flatten())


def new_norm():
    return [torch.ones(WIDTH), torch.zeros(WIDTH)]


params = [noise([VOCABULARY, WIDTH], 2), noise([CONTEXT, WIDTH], 3)]
for salt in (10, 20, 30, 40):
    params += new_norm() + layer(WIDTH, 3 * WIDTH, salt) + layer(WIDTH, WIDTH, salt + 2)
    params += new_norm() + layer(WIDTH, 4 * WIDTH, salt + 4) + layer(4 * WIDTH, WIDTH, salt + 6)
params += new_norm() + layer(WIDTH, VOCABULARY, 50)
adam(loss, params, 1e-4, zip(indices([8, BATCH, CONTEXT + 1], VOCABULARY, 1)))
