// Index tensors broadcast together and their axes stay in place; only constant negative indices count from the end.
func main() {
  let z = len(args())
  let t = reshape(arange(24), [2, 3, 4]) + z
  print("in place", t[:, [[0], [2]], [1, 3]], t[1, [2, 0]].shape, t[..., [0]].shape)
  print("beside an integer", t[:, 1, [0, 3]], t[[1, 0], 2, ::3])
  print("narrow types", t[u8([1]), i32([2])], t[u8(1), i32(2), 0])
  print("constant negatives", t[0, 0][[-1, 0]], t[-1, -2:, :-3])
  print("none", t[arange(z)].shape, t[0, 0, 2:2], t[0, 0, 4:], t[0, 0, 1::5])
  var y = zeros([2, 3], dtype: i64)
  y[:, [2, 0, 2]] = [1, 2, 3]
  print("the last wins", y)
  y[[0, 0, 1], [1, 1, 1]] -= 4
  print("all are subtracted", y)
  y[..., newaxis] = [[7], [8], [9]]
  y[arange(z)] = 1
  print("broadcast", y)
}
