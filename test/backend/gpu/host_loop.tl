// A loop over tiny tensors, and one that goes element by element, stay on the host with their derivatives: the launches
// and transfers do not grow with their trips.
// RUN: tfcc %s -O -device=dxil -stats -- 20 2>&1 | grep -E 'stat (launches|transfers)' > %t.few
// RUN: tfcc %s -O -device=dxil -stats -- 200 2>&1 | grep -E 'stat (launches|transfers)' | diff %t.few -

func swing(start, steps) {
  var y = start
  for _ in 0..steps { y += 0.01 * [y[1], -sin(y[0])] + 0.001 * y * y }
  return sum(y)
}

func mix(x) {
  var total = f32(0)
  for i in 0..len(x) {
    for j in 0..len(x) { total = tanh(total + x[i] * x[j]) }
  }
  return total
}

func main() {
  let n = i64(args()[0])
  print(grad(|start| swing(start, n))([f32(1), f32(n)]), sum(grad(mix)(f32(arange(n)) / f32(n))))
}
