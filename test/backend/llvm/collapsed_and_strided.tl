// A nest that walks a matrix as one row keeps that matrix's order, though its inner loop would like another.
func main() {
  let x = f32(randint(0, 100, [40, 32], key: 1))
  let nested = [sum([min([abs(x[k, l] - x[i, j]) for k in 0..40]) for l in 0..32]) for i in 0..40, j in 0..32]
  var wrong = 0
  for i in 0..40 { for j in 0..32 { if nested[i, j] != sum(min(abs(x - x[i, j]), axis: 0)) { wrong += 1 } } }
  print(wrong == 0)
}
