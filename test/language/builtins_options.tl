// The options and ranks of built-ins that take more than one form.
// tolerance: 1e-12 0
func main() {
  let z = len(args())
  print("scalar shapes", zeros([]), full([], 3), ones(f32(z).shape), uniform([]).rank, reshape(f32([7]), []))
  print("full", full([2], 0.1, dtype: f64), full([2], z + 2.7, dtype: i32), full([1], z + 1, dtype: bool))
  print("arange", arange(z + 3, 1), arange(u8(254), z + 257), arange(-z - 2))
  print("linspace", linspace(0.1, 0.7, 3, dtype: f64), linspace(0, 10, 3, dtype: i64), linspace(z, 1, 2, dtype: f16))
  print("exact ends", linspace(0.1, 0.7, z + 1000)[[0, -1]] == [0.1, 0.7])
  let t = reshape(arange(12), [2, 3, 2]) % 5 + z
  print("keepdims", argmax(t, keepdims: true), prod(t + 1, axis: [2, 0], keepdims: true), any(t > 3, axis: [0, -1]))
  print("argmin", argmin(t, axis: -2), argmin(t, axis: 0, keepdims: true).shape, argmax(f32(z)))
  print("truth of numbers", any(t), all(t), all(t + 1))
  print("variance", variance(f64(t), axis: [0, 1], keepdims: true), variance(f64(z)),
        prod(f64(z + 2)), logsumexp(f64(z)))
  print("argsort", argsort(t, axis: 1), roll(t, -7, axis: 1)[0], cumsum(t, axis: 0)[1])
  let m = reshape(arange(1, 7), [3, 2])
  print("k at run time", tril(m, k: z - 1), triu(m, k: z - 1), tril(m, k: 9), triu(m, k: 9))
  print("diag of a rectangle", diag(m), diag(transpose(m)))
  print("pad", pad(f64([1]), [1], [0], value: 0.1), pad(m, [0, z + 1], [0, 0], value: z + 9), pad(m[0, 0], [], []))
  print("clamp", clamp(m, 1.5, 2.5)[0], clamp(z + 3, m[0], [2, 9]), clamp(u8(m[2]), 0, 5), sign(u8(m[0] - 1)))
}
