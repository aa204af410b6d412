// What `save` writes, `load` reads back exactly, in each format and gzipped too.
func survives(x: T[m, n], path) {
  save(path, x)
  let back: T[m, n] = load(path)
  return all(back == x)
}

func main() {
  let x = reshape(exp(linspace(-9, 9, 700, dtype: f64)) / 7, [70, 10])
  for path in list("a.npy", "a.NPY.gz", "a.safetensors", "a.safetensors.gz", "a.csv", "a.tsv.gz") {
    print(path, survives(x, path), survives(f32(x), path), survives(f16(x), path), survives(bf16(x), path),
          survives(i64(x * 1e15), path), survives(u8(x), path), survives(x > 1, path), survives(x[:0], path))
  }
  // Several threads read and convert a large one.
  save("a.npy", i32(arange(200001)))
  let wider: i64[_] = load("a.npy")
  print(all(wider == arange(200001)))
  for channels in 1..5 {
    let picture = u8(reshape(arange(35 * channels) * 7, [5, 7, channels]))
    save("a.png", picture)
    let back: u8[5, 7, channels] = load("a.png")
    print(channels, all(back == picture))
  }
}
