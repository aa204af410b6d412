// REQUIRES: all
// RUN: rm -rf %t && mkdir %t && cd %t && tfcc %s
// RUN: %python %S/Inputs/read_saved.py
// NumPy and the safetensors package read what `save` writes.
struct Layer { θ: f32[2, 3], mask: bool[3] }

func main() {
  let x = reshape(arange(6), [2, 3])
  let layers = list(Layer(f32(x), x[0] > 0))
  save("model.safetensors", (u8(x[0]), layers, f16(x), f64(0.1), i32(x[:0])))
  save("lone.safetensors", x)
  save("bool.npy", x > 0)
  save("u8.npy", u8(x))
  save("i32.npy", i32(x))
  save("i64.npy.gz", x)
  save("f16.npy", f16(x))
  save("bf16.npy", bf16(x))
  save("vector.npy", f32(x[0]))
  save("scalar.npy", f64(0.1))
  save("table.csv", f64(x) / 7)
}
