// The built-ins that work along one axis, and keep the shape.

// Floats accumulate in f64, so that a long running sum does not stall.
func _running_sums(lines, backward) {
  let (count, n, width) = (lines.shape[0], lines.shape[1], lines.shape[2])
  let wide = __is_float(lines) ? f64 : i64
  var sums = __empty(lines.shape, lines.dtype)
  for i in 0..count {
    var totals = zeros([width], dtype: wide)
    for step in 0..n {
      let k = backward ? n - 1 - step : step
      for j in 0..width {
        totals[j] += wide(lines[i, k, j])
        sums[i, k, j] = lines.dtype(totals[j])
      }
    }
  }
  return sums
}

@derivative(of: _running_sums)
func _running_sums_vjp(lines, backward) {
  return (_running_sums(lines, backward), |dy| (_running_sums(dy, !backward), ()))
}

func cumsum(x, axis = -1) {
  let lines = _lines(__is_float(x) ? _typed(x) : i64(x), _axis(axis, x.rank))
  return __reshape(_running_sums(lines, false), x.shape)
}

// `f`, which works along the last axis, applied along another.
func _along(f, x, axis) {
  let (along, last) = (_axis(axis, x.rank), x.rank - 1)
  return _swap_axes(f(_swap_axes(_typed(x), along, last)), along, last)
}

func argsort(x, axis = -1) { return _along(|t| __service("argsort", __empty(t.shape, i64), stop_gradient(t)), x, axis) }

func sort(x, axis = -1) {
  return _along(|t| {
    let rows = __reshape(t, [_volume(t.shape[:-1]), t.shape[-1]])
    return __reshape(rows[__iota(len(rows))[:, newaxis], argsort(rows)], t.shape)
  }, x, axis)
}

func flip(x, axis = -1) { return _along(|t| t[..., t.shape[-1] - 1 - __iota(t.shape[-1])], x, axis) }

func roll(x, shift, axis = -1) {
  let along = _axis(axis, x.rank)
  let n = x.shape[along]
  let cut = n - _integer(shift, "the shift of roll") % max(n, 1)
  let rows = _swap_axes(_typed(x), along, 0)
  let (front, back) = (_swap_axes(rows[:cut], along, 0), _swap_axes(rows[cut:], along, 0))
  return __reshape(__concat((back, front), along), x.shape)
}
