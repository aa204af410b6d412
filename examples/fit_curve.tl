// The loss that fit_curve.py minimises: how far a damped wave is from some measurements.

export func wave(p: f64[4], t: f64[n]) -> f64[n] {
  let (amplitude, decay, frequency, phase) = (p[0], p[1], p[2], p[3])
  return amplitude * exp(-decay * t) * cos(frequency * t + phase)
}

export func loss_and_gradient(p: f64[4], t: f64[n], y: f64[n]) -> (f64, f64[4]) {
  return value_and_grad(|q| mean((wave(q, t) - y) ** 2))(p)
}
