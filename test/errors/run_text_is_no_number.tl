// Text that is no number does not convert.
func main() {
  print(i64(format("{}x", len(args())))) // run error: 0x
}
