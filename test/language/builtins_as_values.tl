// Built-ins and element types can be passed, returned, and kept in a let, a tuple or a field.
struct Stage { apply, dtype }

func pick(largest) { if largest { return max } else { return min } }
func along(f, x) { return f(x, axis: 0) }

func main() {
  let m = f32([[1, 4], [3, 2]])
  for f in (sum, prod, mean, variance, max, min, argmax, argmin) { print(f(m), along(f, m)) }
  print(pick(true)(m, 2), pick(false)(m))
  let stage = Stage(cumsum, i32)
  print(stage.dtype(stage.apply(m)), zeros([1], dtype: stage.dtype))
  let make = ones
  print(make([2], dtype: u8), grad(sum)(m), grad(logsumexp)(f32([0, 0])), grad(prod)(m[0]), grad(max)(m[0]))
}
