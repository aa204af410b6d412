// A built-in that calls a user's function does so once, in f32, at a float that has met no type.
func cube(x: f32) {
  print("once")
  return x * x * x
}

func main() { print(hvp(cube, sqrt(len(args()) + 4), 1.0)) }
