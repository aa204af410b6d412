// argsort is stable, ties the two zeros and puts NaN last, in short rows, long ones and many of them.
func is_stable_order(x, order) {
  let sorted = x[order]
  let ties_keep_order = (sorted[:-1] == sorted[1:]) & (order[:-1] < order[1:])
  return all((sorted[:-1] < sorted[1:]) | ties_keep_order)
}

func main() {
  print(argsort([nan, 0.0, -inf, -0.0, inf, 0.0, nan]))
  let keys = arange(50000) * 7919 % 1009 - 500
  let wide = keys * 18014398509481984
  print(is_stable_order(keys, argsort(keys)), is_stable_order(wide, argsort(wide)))
  let floats = f64(keys) ** 3 / 7
  print(is_stable_order(floats, argsort(floats)))
  let rows = reshape(keys, [500, 100])
  let orders = argsort(rows)
  print(is_stable_order(rows[0], orders[0]), is_stable_order(rows[499], orders[499]))
}
