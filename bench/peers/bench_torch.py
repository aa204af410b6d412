"""Training loops for the PyTorch peers. BENCH_COMPILE is a mode of torch.compile, and BENCH_DEVICE a device."""

import ctypes
import os
import sys

import torch

import bench

COMPILE = os.environ.get("BENCH_COMPILE")
DEVICE = os.environ.get("BENCH_DEVICE", "cpu")
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
if COMPILE and DEVICE == "cpu":
    from torch._inductor import config, cpu_vec_isa

    # Conda's build keeps SLEEF in a library of its own. Unless that is loaded, Inductor silently emits scalar code.
    if os.path.exists(sleef := f"{sys.prefix}/lib/libsleef.so"):
        ctypes.CDLL(sleef, ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True
    assert cpu_vec_isa.pick_vec_isa(), "torch.compile cannot vectorise here"
    config.cpp.use_decompose_tanh = True  # through exp, which is much faster
    config.size_asserts = False


def compiled(f):
    return torch.compile(f, fullgraph=True, dynamic=False, mode=COMPILE) if COMPILE else f


def run(step, batches, gradients):
    """A step on a GPU has ended only when the GPU has."""

    def finished_step(*batch):
        loss = step(*batch)
        torch.cuda.synchronize()
        return loss

    bench.run(
        step if DEVICE == "cpu" else finished_step, batches, lambda: bench.magnitude(g.cpu() for g in gradients())
    )


def train(loss, params, batches, update):
    """update(gradients) moves the parameters, which are a flat list of tensors."""
    for p in params:
        p.requires_grad_()
    gradients = None

    def step(*batch):
        nonlocal gradients
        gradients = None  # frees the last step's
        value = loss(params, *batch)
        gradients = torch.autograd.grad(value, params)
        with torch.no_grad():
            update(gradients)
        return value.detach()

    run(step, [tensors(batch) for batch in batches], lambda: gradients)


def tensors(arrays):
    return [torch.as_tensor(a, device=DEVICE) for a in arrays]


def descend(loss, params, rate, batches=((),)):
    params = tensors(params)
    train(loss, params, batches, lambda g: torch._foreach_add_(params, g, alpha=-rate))


def adam(loss, params, rate, batches):
    """The kernel of torch.optim.Adam(fused=True), without its Python overhead and slow first import."""
    params = tensors(params)
    m, v = [torch.zeros_like(p) for p in params], [torch.zeros_like(p) for p in params]
    t = torch.zeros((), device=DEVICE)
    options = {
        "lr": rate,
        "beta1": 0.9,
        "beta2": 0.999,
        "weight_decay": 0.0,
        "eps": 1e-8,
        "amsgrad": False,
        "maximize": False,
    }
    train(loss, params, batches, lambda g: torch._fused_adam_(params, g, m, v, [], [t.add_(1)] * len(g), **options))
