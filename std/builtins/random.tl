// Random numbers. Each is a hash of a key and its element's index, so it does not matter who computes it, or when.
// A draw without a key takes the next one from the stream.

// 2 ** 64 divided by the golden ratio, and the multipliers of SplitMix64, as signed numbers.
let _GOLDEN = -7_046_029_254_386_353_131
let _SPLITMIX_FIRST = -4_658_895_280_553_007_687
let _SPLITMIX_SECOND = -7_723_592_293_110_705_685

// The top `count` bits of an i32 or i64, as a number without a sign.
func _top_bits(x, count) { return (x >> ((x.dtype == i32 ? 32 : 64) - count)) & ((1 << count) - 1) }

// Bijections in which each bit affects every other. Both keep 0.
func _mix64(x) {
  let a = (x ^ _top_bits(x, 34)) * _SPLITMIX_FIRST
  let b = (a ^ _top_bits(a, 37)) * _SPLITMIX_SECOND
  return b ^ _top_bits(b, 33)
}

func _mix32(x) {
  let a = (x ^ _top_bits(x, 16)) * 0x21f0aaad
  let b = (a ^ _top_bits(a, 17)) * 0x735a2d97
  return b ^ _top_bits(b, 17)
}

func seed(k) { __service("random_set", (), _mix64(_integer(k, "the seed"))) }

// Well-mixed bits that stand for one draw.
func _draw(key) {
  if !_is_absent(key) { return _mix64(_mix64(_integer(key, "the key")) + _GOLDEN) }
  let state = __service("random_get", i64) + _GOLDEN
  __service("random_set", (), state)
  return _mix64(_mix64(state))
}

// Each element's row-major index.
func _counters(shape) {
  let outline = __empty(shape, bool)
  return __reshape(__iota(size(outline)), outline.shape)
}

func _bits64(draw, counters) { return _mix64(draw + counters * _GOLDEN) }

// Vector units multiply 32 bits several times as fast as 64. Half of the draw enters each round, so that no two draws
// are shifted copies of one sequence.
func _bits32(draw, counters) {
  return _mix32(_mix32(i32(counters) + i32(draw)) ^ (i32(counters >> 32) + i32(draw >> 32)))
}

// Evenly spread over the multiples of 2 ** -digits in [0, 1), in f32 or, for more than 31 digits, f64.
func _fractions(draw, counters, digits) {
  if digits > 31 { return f64(_top_bits(_bits64(draw, counters), digits)) * 0.5 ** digits }
  return f32(_top_bits(_bits32(draw, counters), digits)) * 0.5 ** digits
}

// The digits of a float type's significand.
func _precision(name, dtype) {
  if !__is_float(dtype) { __error("{} needs a float type, not {}; randint gives integers", name, dtype) }
  return dtype == f64 ? 53 : dtype == f32 ? 24 : dtype == f16 ? 11 : 8
}

// No more digits are drawn than the type holds, so nothing rounds up to 1.
func uniform(shape, dtype = f32, key = _Absent) {
  return dtype(_fractions(_draw(key), _counters(shape), _precision("uniform", dtype)))
}

// The Box-Muller transform. Half a step keeps the logarithm finite, and the tails reach 6.6 in f32.
func normal(shape, dtype = f32, key = _Absent) {
  let digits = max(_precision("normal", dtype), 31)
  let (draw, counters) = (_draw(key), _counters(shape))
  let radius = sqrt(-2 * log(_fractions(draw, counters, digits) + 0.5 ** (digits + 1)))
  return dtype(radius * cos(2 * pi * _fractions(_mix64(draw + _GOLDEN), counters, digits)))
}

// Scales 64 random bits to 0..n with no division: the high half of their product, both read without a sign.
func _below(n, bits) {
  let (low, high) = (|x| x & 0xffffffff, |x| _top_bits(x, 32))
  let lower = high(n) * low(bits) + high(low(n) * low(bits))
  let upper = low(n) * high(bits) + low(lower)
  return high(n) * high(bits) + high(lower) + high(upper)
}

func randint(lo, hi, shape, key = _Absent) {
  let (start, end) = (_integer(lo, "the lo of randint"), _integer(hi, "the hi of randint"))
  let span = __check(end - start, start < end, "randint needs lo below hi, but they are {} and {}", start, end)
  return start + _below(span, _bits64(_draw(key), _counters(shape)))
}

// The Fisher-Yates shuffle.
func permutation(n, key = _Absent) {
  let count = _at_least(0, n, "the length of a permutation")
  var order = __iota(count)
  let partners = _below(order + 1, _bits64(_draw(key), order))
  for (i, j) in enumerate(partners) {
    order[i] = order[j]
    order[j] = i
  }
  return order
}
