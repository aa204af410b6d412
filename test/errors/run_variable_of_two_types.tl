// A name that is made at run time stands for one variable too.
func main() {
  let name = format("v{}", len(args()))
  let first = variable(1.0, name: name)
  let second = variable(i32(1), name: name) // run error: another type
  print(first.value, second.value)
}
