// A `where` masks even if its condition is known at compile time.
func main() {
  let x = f32(arange(8) + len(args()))
  print(grad(|v| sum(where([false, true, true], log(v)[:3], 0)))(x)[:4])
  print(grad(|v| { let y = log(v); return where(false, y[0], 0) + y[1] })(x)[:2])
}
