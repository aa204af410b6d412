// A value that is made in the slice that it goes to waits for the check of that slice.
func main() {
  let far = len(args()) + 5000000
  var x = zeros([100000]) + f32(far)
  x[far:far + 50000] = [f32(i) for i in 0..50000] // run error: slice out of range
  print(x)
}
