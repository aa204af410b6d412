// An index is checked although every element is the same, and so the optimiser needs no index to find one.
func main() {
  let x = ones([len(args()) + 5])
  var total = 0.0
  for i in 0..len(x) + 1 { total += x[i] } // run error: 5
  print(total)
}
