"""Checks the files that python_reads.tl saved in the current folder."""

import gzip

import numpy as np
from safetensors.numpy import load_file


def check(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


x = np.arange(6, dtype="i8").reshape(2, 3)

model = load_file("model.safetensors")
leaves = {
    "0": x[0].astype("u1"),
    "1.0.θ": x.astype("f4"),
    "1.0.mask": x[0] > 0,
    "2": x.astype("f2"),
    "3": np.array(0.1),
    "4": x[:0].astype("i4"),
}
assert model.keys() == leaves.keys()
for key, leaf in leaves.items():
    check(model[key], leaf)
check(load_file("lone.safetensors")["value"], x)

for name, dtype in {"bool": "?", "u8": "u1", "i32": "i4", "f16": "f2", "bf16": "f4"}.items():
    check(np.load(f"{name}.npy"), x.astype(dtype))
with gzip.open("i64.npy.gz") as file:
    check(np.load(file), x)
check(np.load("vector.npy"), x[0].astype("f4"))
check(np.load("scalar.npy"), np.array(0.1))
check(np.loadtxt("table.csv", delimiter=","), x / 7)
