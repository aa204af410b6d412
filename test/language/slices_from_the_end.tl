// A slice whose bounds both count from the end has a known size, even where the tensor's is not, so a 1 stretches.
func main() {
  let x = arange(len(args()) + 4)
  print(x - x[-1:], x * x[-3:-2], x[-3::2], x[-2:-2], x[-4:])
}
