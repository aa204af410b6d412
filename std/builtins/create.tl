// The built-ins that make tensors.

func zeros(shape, dtype = f32) { return __broadcast(dtype(0), [], shape) }
func ones(shape, dtype = f32) { return __broadcast(dtype(1), [], shape) }
func full(shape, v, dtype = _Absent) { return __broadcast_to(_is_absent(dtype) ? v : dtype(v), shape) }

func zeros_like(v) { return __map(|x| zeros(x.shape, dtype: x.dtype), v) }
func ones_like(v) { return __map(|x| ones(x.shape, dtype: x.dtype), v) }

func arange(a, b = _Absent, dtype = i64) {
  if _is_absent(b) { return dtype(__iota(max(_integer(a, "the end of arange"), 0))) }
  let start = _integer(a, "the start of arange")
  return dtype(start + __iota(_distance(start, _integer(b, "the end of arange"))))
}

func linspace(a, b, n, dtype = f32) {
  if a.rank != 0 || b.rank != 0 { __error("the ends of linspace must be scalars, not {} and {}", __type(a), __type(b)) }
  let count = _at_least(0, n, "the count of linspace")
  let steps = max(count - 1, 1)
  let i = __iota(count)
  let points = _select(i == steps, f64(b), f64(a) + i * ((f64(b) - f64(a)) / steps))
  return dtype(__is_float(dtype) ? points : floor(points))
}

func eye(n, dtype = f32) {
  let i = __iota(_at_least(0, n, "the size of eye"))
  return dtype(i[:, newaxis] == i)
}

func one_hot(idx, n, dtype = f32) {
  let classes = _at_least(0, n, "the number of classes")
  let chosen = __op("bound", _integers(idx, "the indices of one_hot"), classes)
  return dtype(chosen[..., newaxis] == __iota(classes))
}
