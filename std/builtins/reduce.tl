// The built-ins that reduce a tensor over all of its axes, one, or several.

// The axes that an `axis` argument names, as a known vector, counted from the front.
func _axes(x, axis) {
  if _is_all(axis) { return _vector(x.rank, |k| k) }
  return axis.rank == 0 ? [_axis(axis, x.rank)] : _vector(len(axis), |k| _axis(axis[k], x.rank))
}

// How many elements go into each result.
func _count(x, axis) {
  let axes = _axes(x, axis)
  return __reduce(_vector(len(axes), |k| x.shape[axes[k]]), "prod", all, false)
}

func _nonempty(x, axis, name) {
  return __check(_typed(x), _count(x, axis) > 0, "{} of no elements, in a tensor of shape {}", name, x.shape)
}

func sum(x, axis = all, keepdims = false) {
  return _widely(|t| __reduce(t, "sum", axis, keepdims), __is_float(x) ? x : i64(x))
}

func any(x, axis = all, keepdims = false) { return __reduce(bool(x), "max", axis, keepdims) }
func all(x, axis = all, keepdims = false) { return __reduce(bool(x), "min", axis, keepdims) }

func _extreme(name, a, b, axis, keepdims) {
  if _is_absent(b) { return __reduce(_nonempty(a, axis, name), name, axis, keepdims) }
  if !_is_all(axis) || keepdims { __error("{} of two tensors is elementwise, and takes no axis or keepdims", name) }
  return __op(name, a, b)
}

func max(a, b = _Absent, axis = all, keepdims = false) { return _extreme("max", a, b, axis, keepdims) }
func min(a, b = _Absent, axis = all, keepdims = false) { return _extreme("min", a, b, axis, keepdims) }

// `f(x)` as a float. Integers that f32 would round are computed in f64.
func _statistic(f, x) {
  if __is_float(x) { return _widely(f, _typed(x)) }
  return x.dtype == i32 || x.dtype == i64 ? f32(f(f64(x))) : f(f32(x))
}

func mean(x, axis = all, keepdims = false) {
  return _statistic(|t| __reduce(t, "sum", axis, keepdims) / _count(t, axis), x)
}

func variance(x, axis = all, keepdims = false) {
  return _statistic(|t| {
    let centred = t - mean(t, axis: axis, keepdims: true)
    return mean(centred * centred, axis: axis, keepdims: keepdims)
  }, x)
}

// The greatest elements, as constants that broadcast against x. Subtracting them keeps `exp` in range.
func _peaks(x, axis) { return __reduce(stop_gradient(x), "max", axis, true) }

func logsumexp(x, axis = all, keepdims = false) {
  if !__is_float(x) { return logsumexp(_typed(x) * 1.0, axis: axis, keepdims: keepdims) }
  return _widely(|t| {
    let peaks = _peaks(t, axis)
    let shift = _select(is_finite(peaks), peaks, 0)
    let total = __reduce(exp(t - shift), "sum", axis, keepdims)
    // The inner select keeps the infinite derivative of log(0) out.
    return _select(total == 0, -inf, log(_select(total == 0, 1, total)) + __reshape(shift, total.shape))
  }, _typed(x))
}

// Where the "max" or "min" first stands. A NaN makes that extreme NaN, so then only NaNs are found.
func _find_extreme(name, x, axis, keepdims) {
  if _is_all(axis) {
    let index = _find_extreme(name, __reshape(x, [size(x)]), 0, false)
    return keepdims ? __reshape(index, _vector(x.rank, |_| 1)) : index
  }
  let along = _axis(axis, x.rank)
  let values = stop_gradient(x)
  let found = (values == __reduce(values, name, along, true)) | (values != values)
  return __reduce(_select(found, _positions(x, along), x.shape[along]), "min", along, keepdims)
}

func argmax(x, axis = all, keepdims = false) {
  return _find_extreme("max", _nonempty(x, axis, "argmax"), axis, keepdims)
}

func argmin(x, axis = all, keepdims = false) {
  return _find_extreme("min", _nonempty(x, axis, "argmin"), axis, keepdims)
}

func _multiply_lines(lines) { return __reduce(lines, "prod", 1, true) }

// An element's derivative is the product of those before it and those after it. Nothing is divided, so zeros are exact
// at every order, and f64 keeps the partial products of narrower floats in range.
@derivative(of: _multiply_lines)
func _multiply_lines_vjp(lines) {
  return (_multiply_lines(lines), |dy| {
    let (count, n, width) = (lines.shape[0], lines.shape[1], lines.shape[2])
    var others = __empty(lines.shape, f64)
    for i in 0..count {
      for j in 0..width {
        var before = f64(dy[i, 0, j])
        for k in 0..n {
          others[i, k, j] = before
          before *= f64(lines[i, k, j])
        }
        var after = f64(1)
        for k in range(n - 1, -1, -1) {
          others[i, k, j] *= after
          after *= f64(lines[i, k, j])
        }
      }
    }
    return lines.dtype(others)
  })
}

// Multiplies along each of `axes` in turn, and leaves it with the size 1.
func _multiply_along(x, axes) {
  if len(axes) == 0 { return x }
  let products = __reshape(_multiply_lines(_lines(x, axes[0])), _resized(x, axes[0], 1))
  return _multiply_along(products, axes[1:])
}

func prod(x, axis = all, keepdims = false) {
  if !__is_float(x) { return __reduce(i64(x), "prod", axis, keepdims) }
  let shape = __reduce(stop_gradient(_typed(x)), "prod", axis, keepdims).shape
  return _widely(|t| {
    if _is_all(axis) { return __reshape(_multiply_lines(__reshape(t, [1, size(t), 1])), shape) }
    return __reshape(_multiply_along(t, _axes(t, axis)), shape)
  }, _typed(x))
}
