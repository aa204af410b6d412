// Only a var changes, and it keeps its type.
// RUN: tfcc %s -check -verify-diagnostics 

let fixed = 1
struct Stage { act, gain: f32[2] }
func swap(inout a, inout b) { (a, b) = (b, a) }
func take(inout k) { k += 1; return k }

func main() {
  var (count, v, stage) = (0, zeros([2]), Stage(sqrt, [1, 2]))
  fixed = 2 // expected-error {{cannot change 'fixed', because it is not a var}}
  count = 0.5 // expected-error {{expected i64 for 'count', but got a float constant}}
  count += f32(1) // expected-error {{expected i64 for 'count', but got f32}}
  v[0] = f64(1) // expected-error {{expected f32 for 'v[...]', but got f64}}
  v[:] = ones([3]) // expected-error {{f32[3] does not broadcast to f32[2]}}
  v.shape = [3] // expected-error {{this part of f32[2] cannot change}}
  stage.gain = ones([3]) // expected-error {{expected f32[2] for 'stage.gain', but got f32[3]}}
  stage.act = exp // expected-error {{holds the function 'sqrt', which is fixed at compile time}}
  stage.gian = 1 // expected-error {{Stage has no field 'gian'}} expected-note {{did you mean 'gain'?}}
  (count, v) = (1, 2, 3) // expected-error {{these places need a tuple of 2 elements}}
  swap(&stage.gain, &stage.gain[:]) // expected-error {{two '&' arguments of this call name 'stage'}}
  print([take(&count) for _ in 0..3]) // expected-error {{the iterations of a comprehension are independent}}
  var pair = (1, 2)
  swap(&pair[0], &pair[-2]) // expected-error {{two '&' arguments of this call name 'pair'}}
  pair = (1, 2, 3) // expected-error {{expected (i64, i64) for 'pair', but got (i64, i64, i64)}}
  pair = list(1, 2) // expected-error {{expected (i64, i64) for 'pair', but got a list}}
  pair = "text" // expected-error {{expected (i64, i64) for 'pair', but got str}}
  var handle = variable(ones([2]))
  let alias = handle
  swap(&handle.value, &alias.value) // expected-error {{two '&' arguments of this call name 'alias'}}
  let longer = variable(ones([3]))
  handle = longer // expected-error {{expected variable[f32[2]] for 'handle', but got variable[f32[3]]}}
  handle.valeu = 1 // expected-error {{has no field 'valeu'}} expected-note {{did you mean 'value'?}}
  stage += stage // expected-error {{Stage is not a tangent}}
}
