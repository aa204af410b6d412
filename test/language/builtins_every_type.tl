// The built-ins that only move or compare elements take every element type, and keep it.
func same_type(a, b) { return a.dtype == b.dtype }

func check(dtype) {
  let m = dtype([[1, 0, 1], [0, 0, 1]] + len(args()))
  let image = m[newaxis, :, :, newaxis]
  let moved = (sort(m), flip(m), roll(m, 1), tril(m), triu(m), pad(m, [0, 0], [0, 1]), diag(m), diag(m[0]),
               max(m, axis: 0), min(m, axis: 0), max_pool2d(image, 2), eye(2, dtype: dtype),
               one_hot(1, 2, dtype: dtype), full([2], m[0, 0]))
  var digits: i64[_] = arange(0)
  var kept = true
  for y in moved {
    kept = kept && same_type(y, m)
    digits = concat((digits, [sum(reshape(i64(y), [-1]) << arange(size(y)))]))
  }
  print(kept, digits, argmax(m, axis: 1), argmin(m, axis: 1), argsort(m[0]), f32(cumsum(m[0])), f32(mean(m)))
}

func main() {
  for dtype in (bool, u8, i32, i64, f16, bf16, f32, f64) { check(dtype) }
}
