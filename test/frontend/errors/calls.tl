// Arguments must match their parameters, and an error names the call.
// RUN: tfcc %s -check -verify-diagnostics 

func scale(x, by = 2) { return x * by }
func bump(inout x) { x += 1 }
func dot(a: T[n], b: T[n]) -> T { return a @ b }
struct Counter {
  count = 0
  func tick(inout self) { self.count += 1 }
}

func main() {
  var v = [1, 2]
  scale() // expected-error {{'scale' needs an argument for 'x'}}
  scale(1, 2, 3) // expected-error {{'scale' takes at most 2 arguments, but got 3}}
  scale(1, x: 2) // expected-error {{'scale' gets two arguments for 'x'}}
  scale(1, bye: 2) // expected-error {{'scale' has no parameter 'bye'}} expected-note {{did you mean 'by'?}}
  scale(&v) // expected-error {{is not inout, so its argument takes no '&'}}
  bump(v) // expected-error {{is inout, so its argument needs '&'}}
  bump(&(v + 1)) // expected-error {{this is a value, not a place}}
  sum(v, 0) // expected-error {{this argument of 'sum' needs its label, 'axis:'}}
  print(v, end: "") // expected-error {{'print' has no parameter 'end'}}
  dot(ones([2]), ones([3])) // expected-error {{expected f32[2] for the parameter 'b' of 'dot', but got f32[3]}}
  dot(ones([2]), f64([1, 2])) // expected-error {{expected f32[2] for the parameter 'b' of 'dot', but got f64[2]}}
  v(1) // expected-error {{i64[2] cannot be called}}
  Counter()(1) // expected-error {{because it has no method 'call'}}
  let counter = Counter()
  let tick = counter.tick
  tick() // expected-error {{changes its struct, so it must be called on a var}}
  let add = |a, b| a + b
  add(1) // expected-error {{this closure takes 2 arguments, but got 1}}
  f32(1, 2) // expected-error {{a conversion to f32 takes one plain argument}}
  f32((1, 2)) // expected-error {{cannot convert (i64, i64) to f32}}
  sqrt("two") // expected-error {{in 'sqrt': an operand must be a tensor or a scalar, but got str}}
  len(1.5) // expected-error {{'len' takes a tuple, a list or a tensor with an axis, but got f32}}
  var word = "text"
  print(&word) // expected-error {{'print' has no inout parameter}}
  load_into(&word, "x.npy") // expected-error {{only tensors can be loaded, and str holds none}}
  sort(word) // expected-error {{in 'sort': an argument must be a tensor or a scalar, but got str}}
  eye(2, dtype: exp) // expected-error {{'dtype' must be an element type, but got the function 'exp'}}
  sum([1, 2], axis: ()) // expected-error {{an axis must be an integer, but got ()}}
  uniform([2], key: ()) // expected-error {{but got ()}}
}
