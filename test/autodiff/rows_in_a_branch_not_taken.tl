// A tensor that a comprehension reads by rows only where their number is checked may have fewer.
func in_branch(x, y, flag) { return sum([flag ? sum(y + x) * x[i] : y[i] for i in 0..len(y)]) }

func repeated(x, y, i, trips) {
  var total = y[i]
  for _ in 0..trips { total += sum(y * x) * x[i] }
  return total
}

func in_loop(x, y, trips) { return sum([repeated(x, y, i, trips) for i in 0..len(y)]) }

func main() {
  let zero = len(args())
  let (few, many) = (ones([2 + zero]), ones([300000 + zero]))
  print(grad(in_branch)(few, many, zero > 0), grad(in_loop)(few, many, zero))
  print(grad(in_branch)(few, few, zero == 0), grad(in_loop)(few, few, zero + 1))
}
