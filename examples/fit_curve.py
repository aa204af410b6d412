"""Fits a damped wave to noisy measurements. TL gives the loss and its gradient, and SciPy minimises it.

Run it with `python3 examples/fit_curve.py`, once SciPy and the tfcc package are installed.
"""

from pathlib import Path

import numpy as np
import tfcc
from scipy.optimize import minimize

curve = tfcc.load(Path(__file__).with_suffix(".tl"))

truth = [2.0, 0.3, 3.0, 0.5]
t = np.linspace(0, 10, 500)
y = curve.wave(truth, t) + np.random.default_rng(0).normal(scale=0.02, size=t.shape)

fit = minimize(curve.loss_and_gradient, [1.0, 0.5, 2.7, 0.0], args=(t, y), jac=True)
for name, found, true in zip(["amplitude", "decay", "frequency", "phase"], fit.x, truth, strict=True):
    print(f"{name}: {found:.1f} (truly {true})")
