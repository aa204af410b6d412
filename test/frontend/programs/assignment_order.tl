// An assignment evaluates its right side, then all its subscripts, and the value broadcasts to any place.
func main() {
  var (i, a, m) = (0, [1, 2, 3], zeros([2, 3]))
  (i, a[i]) = (1, 9)
  m = 1
  m[0, newaxis] = [[1, 2, 3]]
  print(i, a, m, m[[-1, 0]])
}
