// The steps of a slice of a slice may have a product that no integer holds.
func main() {
  let x = arange(40) + len(args())
  print(x[::4294967296][::4294967296], x[1::4611686018427387904][::2])
}
