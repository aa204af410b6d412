// An argument that does not fit its parameter is an error at the call, at run time too.
func dot(a: T[n], b: T[n]) { return a @ b }

func main() {
  let z = len(args())
  print(dot(ones([z + 4]), ones([z + 7]))) // run error: 4 7
}
