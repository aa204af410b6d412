// A device's ordinal is a constant.
func main() {
  on device(len(args())) { print(1) } // compile error:
}
