// Helpers that the built-ins and the standard modules share.

// `where` without its guarantee about derivatives, which slows every derivative of the program that uses it.
func _select(condition, a, b) { return __op("select", condition, a, b) }

// The default of a parameter that may be left out. No user can name it.
struct _Absent {}

func _is_absent(argument) { return __type(argument) == __type(_Absent) }
func _is_all(axis) { return __type(axis) == __type(all) }

// A tensor, with its default type if it is a constant.
func _typed(x) { return __promote(x)[0] }

func _floats(x) { return __is_float(x) ? _typed(x) : f32(x) }
func _is_half(x) { return x.dtype == f16 || x.dtype == bf16 }
func _widen(x) { return _is_half(x) ? f32(x) : x }
func _smallest_normal(x) { return x.dtype == f64 ? 0.5 ** 1022 : 0.5 ** 126 }   // of f32 or f64

// `f(x)`, computed in f32 and rounded once if x has 16 bits.
func _widely(f, x) { return _is_half(x) ? x.dtype(f(f32(x))) : f(x) }

// An argument that must be integers, as i64.
func _integers(x, what) {
  if __is_float(x) || x.dtype == bool { __error("{} must be integers, not {}", what, __type(x)) }
  return i64(x)
}

func _integer(x, what) {
  if x.rank != 0 || __is_float(x) || x.dtype == bool { __error("{} must be an integer, not {}", what, __type(x)) }
  return i64(x)
}

// A size or count that the user gives.
func _at_least(least, x, what) {
  let n = _integer(x, what)
  return __check(n, n >= least, "{} must be at least {}, but is {}", what, least, n)
}

// The known vector of `f(0)` to `f(n - 1)`.
func _vector(n, f) { return n == 0 ? __iota(0) : __stack(__unroll(n, f)) }

// How many times the product of a shape's sizes would fit in an i64.
func _room(shape) { return len(shape) == 0 ? i64(0x7fffffffffffffff) : _room(shape[1:]) / max(shape[0], 1) }

// A tensor that is never stored may have any shape, so the product of its sizes could wrap round.
func _volume(shape) {
  let volume = __reduce(shape, "prod", all, false)
  if len(shape) < 2 { return volume }
  let fits = (_room(shape) > 0) | (__reduce(shape, "min", all, false) <= 0)
  return __check(volume, fits, "the shape {} has too many elements", shape)
}

// One of `rank` axes, counted from the front.
func _axis(axis, rank) {
  if !__is_known(axis) { __error("the axis must be a constant") }
  let k = _integer(axis, "the axis")
  if k < -rank || k >= rank { __error("axis {} is out of range for a tensor of rank {}", k, rank) }
  return k < 0 ? k + rank : k
}

func _swap_axes(x, a, b) {
  return a == b ? x : __transpose(x, _vector(x.rank, |k| k == a ? i64(b) : k == b ? i64(a) : i64(k)))
}

// x as [before, along, after], which lets one loop serve any axis of any rank.
func _lines(x, axis) { return __reshape(x, [_volume(x.shape[:axis]), x.shape[axis], _volume(x.shape[axis + 1:])]) }

// x's shape, with another size for one axis.
func _resized(x, axis, n) { return _vector(x.rank, |k| k == axis ? i64(n) : x.shape[k]) }

// Each element's index along an axis.
func _positions(x, axis) { return __broadcast(__iota(x.shape[axis]), [axis], x.shape) }

// What `print` shows for a list, from the text of each element.
func _show_list(elements) {
  var text = "list("
  for (i, element) in enumerate(elements) { text = text + (i > 0 ? ", " : "") + element }
  return text + ")"
}

let _MOST_I64 = 0x7fffffffffffffff

// `stop - start`, from 0 to the largest i64. The optimiser sees through each `min`, or drops it.
func _distance(start, stop) {
  let reachable = __op("min", stop, __op("min", start, 0) + _MOST_I64)
  return __op("min", __op("max", reachable - start, 0), _select(stop < start, 0, _MOST_I64))
}

// How many numbers a range has. Each end is divided by itself, as their difference may not fit.
func _range_count(start, stop, step) {
  if __is_known(step) && step == 1 { return _distance(start, stop) }
  if step == -1 { return _distance(stop, start) }
  let has_rest = step > 0 ? stop % step > start % step : stop % step < start % step
  return _distance(start / step, stop / step + has_rest)
}
