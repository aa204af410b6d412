// The least program that needs a device.
func main() {
  on device(0) { print(arange(3 + len(args())) * 2) }
}
