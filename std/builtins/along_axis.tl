// The built-ins that work along one axis, and keep the shape.

// Floats accumulate in f64, so that a long running sum does not stall.
func _sums_of_line(line, backward) {
  let (n, width) = (line.shape[0], line.shape[1])
  let wide = __is_float(line) ? f64 : i64
  var sums = __empty(line.shape, line.dtype)
  var totals = zeros([width], dtype: wide)
  for step in 0..n {
    let k = backward ? n - 1 - step : step
    for j in 0..width {
      totals[j] += wide(line[k, j])
      sums[k, j] = line.dtype(totals[j])
    }
  }
  return sums
}

func _sums_in_order(lines, backward) { return __reshape([_sums_of_line(line, backward) for line in lines], lines.shape) }

let _BLOCK = 32

// Each element adds the terms before it in its block, and the running sum of the blocks before that, so that a GPU
// computes all at once. `depth` is how many times the blocks are blocked again.
func _sums_in_blocks(lines, backward, depth) {
  let (count, n, width) = (lines.shape[0], lines.shape[1], lines.shape[2])
  let place = |k| backward ? n - 1 - k : k
  let terms = |i, j, first, last, most| sum([
    _select(first + s <= last, _widen(__element(lines, [i, place(min(first + s, last)), j])), 0) for s in 0..most])
  if depth == 0 || (__is_known(n) && n <= _BLOCK) {
    return [lines.dtype(terms(i, j, 0, place(k), n)) for i in 0..count, k in 0..n, j in 0..width]
  }
  let blocks = (n + _BLOCK - 1) / _BLOCK
  let totals = [terms(i, j, b * _BLOCK, n - 1, _BLOCK) for i in 0..count, b in 0..blocks, j in 0..width]
  let before = _sums_in_blocks(totals, false, depth - 1)
  let up_to = |i, j, k| {
    let b = k / _BLOCK
    return _select(b > 0, __element(before, [i, max(b - 1, 0), j]), 0) + terms(i, j, b * _BLOCK, k, _BLOCK)
  }
  return [lines.dtype(up_to(i, j, place(k))) for i in 0..count, k in 0..n, j in 0..width]
}

func _running_sums(lines, backward) {
  return __is_for_gpu() ? _sums_in_blocks(lines, backward, 3) : _sums_in_order(lines, backward)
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

// What lies from `cut` on comes first.
func _rotate(x, cut, along) {
  let rows = _swap_axes(x, along, 0)
  let (front, back) = (_swap_axes(rows[:cut], along, 0), _swap_axes(rows[cut:], along, 0))
  return __reshape(__concat((back, front), along), x.shape)
}

// As one rotation, it fuses with the rest of a periodic stencil.
@derivative(of: _rotate)
func _rotate_vjp(x, cut, along) {
  return (_rotate(x, cut, along), |dy| (_rotate(dy, dy.shape[along] - cut, along), (), ()))
}

func roll(x, shift, axis = -1) {
  let along = _axis(axis, x.rank)
  let n = x.shape[along]
  return _rotate(_typed(x), n - _integer(shift, "the shift of roll") % max(n, 1), along)
}
