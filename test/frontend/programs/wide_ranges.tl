// A range whose ends are more than 2 ** 63 apart has the numbers that Python's has, with ends known only at run time.
func first_few(start, stop, step) {
  var seen: list[i64] = list()
  for i in range(start, stop, step) {
    append(&seen, i)
    if len(seen) == 5 { break }
  }
  return seen
}

func main() {
  let z = len(args())
  let (least, most) = (z + -9_223_372_036_854_775_808, z + 9_223_372_036_854_775_807)
  print(first_few(least, most, 1)[1], len(first_few(most, least, 1)), len(first_few(most, z - 2, z + 1)))
  print(first_few(most, least, -1)[1], first_few(most, least, z - 1)[1], len(first_few(least, most, -1)))
  print(first_few(least, most, 1 << 62), first_few(most, least, least), len(first_few(least, most, 2)))
  print(first_few(z + 1, 8, 3), first_few(z + 1, 7, 3), first_few(z + 7, -2, -3), first_few(z + 7, -3, z - 3))
  print(len(arange(most, z - 2)), len([i for i in most..least]))
}
