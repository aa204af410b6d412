// An iteration that loops over its own row costs that row in the derivative, not the whole tensor.
func product(row) {
  var total: f64 = 1
  for x in row { total *= x }
  return total
}

func main() {
  let g = grad(|rows| sum([product(row) for row in rows]))(full([400_000, 3], f64(2)))
  print(min(g), max(g))
}
