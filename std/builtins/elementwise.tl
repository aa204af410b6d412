// The elementwise built-ins. `max` and `min`, which also reduce, are in reduce.tl.

func abs(x) { return __op("abs", x) }
func sqrt(x) { return __op("sqrt", x) }
func rsqrt(x) { return __op("rsqrt", x) }
func exp(x) { return __op("exp", x) }
func expm1(x) { return __op("expm1", x) }
func log(x) { return __op("log", x) }
func log1p(x) { return __op("log1p", x) }
func sin(x) { return __op("sin", x) }
func cos(x) { return __op("cos", x) }
func tan(x) { return __op("tan", x) }
func asin(x) { return __op("asin", x) }
func acos(x) { return __op("acos", x) }
func atan(x) { return __op("atan", x) }
func sinh(x) { return __op("sinh", x) }
func cosh(x) { return __op("cosh", x) }
func tanh(x) { return __op("tanh", x) }
func erf(x) { return __op("erf", x) }
func sigmoid(x) { return __op("sigmoid", x) }
func atan2(y, x) { return __op("atan2", y, x) }
func where(c, a, b) { return __op("where", c, a, b) }

// Integers are whole already, and keep their type.
func _to_whole(op, v) { return __kind(v) == "tensor" && !__is_float(v) ? v : __op(op, v) }

func floor(x) { return _to_whole("floor", x) }
func ceil(x) { return _to_whole("ceil", x) }
func round(x) { return _to_whole("round", x) }

func is_nan(x) { return __map(|t| t != t, x) }
func is_finite(x) { return __map(|t| __is_float(t) ? abs(t) < inf : t == t, x) }

func _sign(x) {
  if x.dtype == bool || x.dtype == u8 { return min(x, 1) }
  // What remains is 0 or NaN, which `floor` passes on without a derivative.
  return _select(x > 0, 1, _select(x < 0, -1, abs(floor(x))))
}

func sign(x) { return __map(_sign, x) }

// Not `min(max(x, lo), hi)`, which would share the derivative with a bound that x touches.
func _clamp(x, lo, hi) {
  let raised = _select((x < lo) | (lo != lo), lo, x)
  return _select((raised > hi) | (hi != hi), hi, raised)
}

func clamp(x, lo, hi) { return __map(_clamp, x, lo, hi) }
