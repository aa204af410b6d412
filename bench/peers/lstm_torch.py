"""Eager runs the library's fused LSTM, which computes the same cell. torch.compile gets the one that is spelled out."""

import torch
import torch.nn.functional as F
from bench_torch import COMPILE, compiled, descend

from bench import layer, noise

TIME, BATCH, INPUTS, HIDDEN = 100, 16, 32, 64


@compiled
def cell(driven, h, c, recurrent):
    admit, keep, candidate, emit = torch.addmm(driven, h, recurrent.T).chunk(4, dim=1)
    c = keep.sigmoid() * c + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * c.tanh(), c


def by_hand(params, xs, targets):
    w, b, recurrent = params
    h, c = (w.new_zeros(BATCH, HIDDEN, requires_grad=True) for _ in range(2))  # as later steps: no second compile
    hs = []
    for driven in F.linear(xs, w, b).unbind():
        h, c = cell(driven, h, c, recurrent)
        hs.append(h)
    return F.mse_loss(torch.stack(hs), targets)


def by_library(params, xs, targets):
    w, b, recurrent = params
    zero = w.new_zeros(1, BATCH, HIDDEN)
    weights = [w, recurrent, b, torch.zeros_like(b)]
    hs, _, _ = torch.lstm(xs, (zero, zero), weights, True, 1, 0.0, True, False, False)  # what nn.LSTM calls
    return F.mse_loss(hs, targets)


w, b = layer(INPUTS, 4 * HIDDEN, 10)
params = w.T.copy(), b, noise([HIDDEN, 4 * HIDDEN], 20).T.copy() * 0.2
batches = zip(noise([8, TIME, BATCH, INPUTS], 1), noise([8, TIME, BATCH, HIDDEN], 2), strict=False)
descend(by_hand if COMPILE else by_library, params, 0.1, batches)
