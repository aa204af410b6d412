// Hundreds of kernels with no wait between them, each of which needs the one before it. Some write in place.
func main() {
  let n = 100 + len(args())
  var x = arange(n)
  for step in 0..200 {
    x[step % n] = step
    x[:2] = x[2:4] + 1
    x = (x * 3 + flip(x)) % 1009
  }
  print(sum(x))
}
