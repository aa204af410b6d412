// A size that a field's annotation spells out stays known in a list and in a recursive function, so a 1 stretches.
struct Row { bias: T[1, 2], pair: (f32[1], i64), rest }
struct Plain { bias: f32[1, 2] }

func spread(row: Row, depth: i64) -> f32[2, 2] {
  return depth == 0 ? zeros([2, 2]) + row.bias : spread(row, depth - 1)
}

func main() {
  var rows = list(Row([[1.0, 2.0]], ([3], 0), ones([1])))
  append(&rows, Row([[4.0, 5.0]], ([6], 0), ones([3])))
  print("list", zeros([2, 2]) + rows[1].bias, zeros([2]) + rows[0].pair[0], len(rows[1].rest))
  var plain: list[Plain] = list(Plain([[7, 8]]))
  plain[0].bias += 1
  print("annotated", zeros([2, 2]) + plain[0].bias)
  print("recursion", spread(rows[0], 2))
  print("gradient", grad(|l| sum(ones([3, 2]) * l[0].bias))(plain))
}
