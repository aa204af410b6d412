// An export that is not a fixed list of shaders is a located error, and nothing is written.
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t -verify-diagnostics && not ls %t

export func halve(x: f32[n]) -> f32[n] {
  var y = x
  while max(y) > 1 { y = y / 2 } // expected-error {{depends on data}}
  return y
}

export func waves(x: f64[n]) -> f64[n] {
  return sin(x) // expected-error {{needs the host, since the device has no 'sin' for f64}}
}

export func order(x: f32[n]) -> i64[n] {
  return argsort(x) // expected-error {{this needs the host}}
}

export func either(x: f32[n]) -> f32[n] {
  if n > 4 { return cumsum(x) } // expected-error {{its control flow depends on its arguments}}
  return x
}

export func long(x: f32[n]) -> f32[n] {
  var y = x
  for _ in 0..5000 { y = y - sum(y) } // expected-error {{it takes more than 4096 dispatches}}
  return y
}

export func scaled(x: f32[n], k: f32) -> f32[n] {
  assert(k > 0) // expected-error {{an 'assert' on data or on floats needs the host}}
  return x * k
}
