// Neural networks: activations, losses, layers and optimisers. Functions of 16-bit floats compute in f32.

// The comparison is false for NaN, which therefore passes.
func relu(x) { return _select(x <= 0, 0, x) }

// `f(x)`, where integers count as f32.
func _activate(f, x) { return _widely(f, __is_float(x) ? x : f32(x)) }

func silu(x) { return _activate(|t| t * sigmoid(t), x) }

// Each side is the whole function, written so that exp cannot overflow. `max` and `abs` would put a kink at 0.
func softplus(x) { return _activate(|t| _select(t > 0, t, 0) + log1p(exp(_select(t > 0, -t, t))), x) }

func gelu(x, approximate = false) {
  return _activate(|t| {
    if !approximate { return 0.5 * t * __op("erfc", t * -sqrt(0.5)) }
    // (1 + tanh(u)) / 2 is sigmoid(2 * u), which keeps its small values. It has saturated long before the square's cap.
    let square = t * t
    let slope = 2 * sqrt(2 / pi)
    return t * sigmoid(t * (slope + slope * 0.044715 * _select(square > 1e4, 1e4, square)))
  }, x)
}

// Shifts the greatest element to 0. The shift has its derivative, which gives that element minus the sum of the others':
// its own would be a difference of nearly equal numbers.
func _below_peak(t, axis) { return t - __reduce(t, "max", axis, true) }

func softmax(x, axis = -1) {
  return _widely(|t| {
    let weights = exp(_below_peak(t, axis))
    return weights * (1 / sum(weights, axis: axis, keepdims: true))
  }, _floats(x))
}

func log_softmax(x, axis = -1) {
  return _widely(|t| {
    let shifted = _below_peak(t, axis)
    return shifted - log(sum(exp(shifted), axis: axis, keepdims: true))
  }, _floats(x))
}

func hardmax(x, axis = -1) {
  return x.dtype(_positions(x, _axis(axis, x.rank)) == _find_extreme("max", _typed(x), axis, true))
}

func layer_norm(x, gain, bias, eps = 1e-5) {
  let normalised = _widely(|t| {
    let centred = t - mean(t, axis: -1, keepdims: true)
    return centred * rsqrt(mean(centred * centred, axis: -1, keepdims: true) + t.dtype(eps))
  }, _floats(x))
  return normalised * gain + bias
}

func dropout(x, rate) {
  if rate.rank != 0 { __error("the rate of dropout must be a scalar, not {}", __type(rate)) }
  return _widely(|t| {
    let lost = __check(t.dtype(rate), rate >= 0 && rate <= 1, "the rate of dropout must be between 0 and 1")
    return _select(uniform(t.shape) >= f32(lost), t * (lost < 1 ? 1 / (1 - lost) : 0), 0)
  }, _floats(x))
}

func cross_entropy(logits, labels) {
  if labels.rank != logits.rank - 1 {
    __error("cross_entropy needs one label for each row of logits, but has {} for {}", __type(labels), __type(logits))
  }
  let rows = logits.shape[:-1]
  let chosen = __check(_integers(labels, "the labels of cross_entropy"), all(labels.shape == rows),
                       "cross_entropy needs labels of shape {} for logits of shape {}, but they have {}",
                       rows, logits.shape, labels.shape)
  return _widely(|t| {
    let shifted = _below_peak(t, -1)
    // A product with the mask would turn another class's -inf into NaN.
    let picked = sum(_select(one_hot(chosen, t.shape[-1], dtype: bool), shifted, 0), axis: -1)
    return mean(log(sum(exp(shifted), axis: -1)) - picked)
  }, _floats(logits))
}

// Hides from each query the keys that come after it. The last query sees them all.
func _mask_future(scores) {
  let (queries, keys) = (scores.shape[-2], scores.shape[-1])
  return _select(i32(__iota(keys)) <= i32(__iota(queries) + (keys - queries))[:, newaxis], scores, -inf)
}

func attention(q, k, v, causal = false) {
  for x in (q, k, v) {
    if x.rank < 2 { __error("attention needs tensors of shape [..., time, width], not {}", __type(x)) }
  }
  let (queries, keys, values) = __promote(q, k, v)
  let keys = __check(keys, q.shape[-1] == k.shape[-1], "attention's queries have the width {}, but its keys have {}",
                     q.shape[-1], k.shape[-1])
  let values = __check(values, k.shape[-2] == v.shape[-2], "attention has {} keys, but {} values",
                       k.shape[-2], v.shape[-2])
  let queries = __check(queries, !causal || q.shape[-2] <= k.shape[-2],
                        "causal attention has {} queries, but only {} keys", q.shape[-2], k.shape[-2])
  return _widely(|t| {
    let scores = (t @ transpose(t.dtype(keys))) * t.dtype(1 / sqrt(t.shape[-1]))
    let seen = causal ? _mask_future(scores) : scores
    // Normalising the result rather than the weights saves a pass over them, and a copy for the pullback.
    let weights = exp(seen - _peaks(seen, -1))
    return (weights @ t.dtype(values)) * (1 / sum(weights, axis: -1, keepdims: true))
  }, _floats(queries))
}

struct Dense {
  w: T[inputs, outputs]
  b: T[outputs]

  func call(self, x) { return x @ self.w + self.b }
}

struct Conv2D {
  w: T[height, width, inputs, outputs]
  b: T[outputs]
  stride = 1
  padding = 0

  func call(self, x) { return conv2d(x, self.w, stride: self.stride, padding: self.padding) + self.b }
}

func _glorot(shape, fan_in, fan_out) { return (2 * uniform(shape) - 1) * sqrt(6 / f32(fan_in + fan_out)) }

func dense(inputs, outputs) { return Dense(_glorot([inputs, outputs], inputs, outputs), zeros([outputs])) }

func conv(size, inputs, outputs, stride = 1, padding = 0) {
  let w = _glorot([size, size, inputs, outputs], size * size * inputs, size * size * outputs)
  return Conv2D(w, zeros([outputs]), stride, padding)
}

func _setting(model, x) { return __float_type(model) == f64 ? f64(x) : f32(x) }

// An optimiser's zero state for each leaf. Sixteen bits would lose small gradients and their squares.
func _blank_state(model) { return map_leaves(|p| zeros_like(_widen(p)), model) }

// Applies `f` to each leaf of `state` and the gradient's leaf for it, which has at least 32 bits.
func _with_gradient(f, state, gradient) {
  return map_leaves(|s, g| {
    let fits = s.rank == g.rank && all(s.shape == g.shape)
    return f(s, __check(_widen(g), fits, "a gradient of shape {} does not fit a leaf of shape {}", g.shape, s.shape))
  }, state, __is_constant(gradient) ? __float_type(state)(gradient) : gradient)
}

// `decay * old + fresh`. An average that only decays would stick at a subnormal number, which some processors multiply
// a hundred times as slowly, so that becomes 0.
func _decayed(old, decay, fresh) {
  let next = old.dtype(decay) * old + fresh
  return next - stop_gradient(_select(abs(next) < _smallest_normal(next), next, 0))
}

struct Sgd {
  rate: T
  momentum: T
  velocity

  func step(inout self, inout model, gradient) {
    let (rate, momentum) = (self.rate, self.momentum)
    let scaled = |p, direction| p.dtype(_widen(p).dtype(rate) * direction)
    if momentum == 0 {
      model -= _with_gradient(scaled, model, gradient)
    } else {
      self.velocity = _with_gradient(|v, g| _decayed(v, momentum, g), self.velocity, gradient)
      model -= map_leaves(scaled, model, self.velocity)
    }
  }
}

func sgd(model, rate, momentum = 0) {
  return Sgd(_setting(model, rate), _setting(model, momentum), _blank_state(model))
}

struct Adam {
  rate: T
  beta1: T
  beta2: T
  eps: T
  weight_decay: T
  steps: i64
  means     // running averages of the gradient
  squares   // and of its square

  func step(inout self, inout model, gradient) {
    self.steps += 1
    let (beta1, beta2, eps, steps) = (self.beta1, self.beta2, self.eps, self.steps)
    // The averages started at 0, so they fall short by this factor: 1 - beta ** steps, without the cancellation.
    let bias = |beta| -expm1(steps * log(beta))
    let (pace, unbias, shrink) = (self.rate / bias(beta1), rsqrt(bias(beta2)), self.rate * self.weight_decay)

    self.means = _with_gradient(|m, g| _decayed(m, beta1, m.dtype(1 - beta1) * g), self.means, gradient)
    self.squares = _with_gradient(|v, g| v.dtype(beta2) * v + v.dtype(1 - beta2) * g * g, self.squares, gradient)
    model -= map_leaves(|p, m, v| {
      let T = m.dtype
      return p.dtype(T(pace) * (m / (sqrt(v) * T(unbias) + T(eps))) + T(shrink) * T(p))
    }, model, self.means, self.squares)
  }
}

func adam(model, rate = 1e-3, beta1 = 0.9, beta2 = 0.999, eps = 1e-8, weight_decay = 0) {
  let setting = |x| _setting(model, x)
  return Adam(setting(rate), setting(beta1), setting(beta2), setting(eps), setting(weight_decay), steps: 0,
              means: _blank_state(model), squares: _blank_state(model))
}
