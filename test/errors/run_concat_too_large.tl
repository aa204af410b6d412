// A joined size that does not fit in 64 bits is an error, although it would wrap round to a small one.
func main() {
  let part = zeros([len(args()) + (1 << 62), 0])
  print(concat((part, part, part, part)).shape) // run error: 4611686018427387904
}
