// A format may be made at run time, and its fields are counted then.
func main() {
  var pattern = "{{{}}} and {:.2f}"
  print(format(pattern + ".", (1, "a"), [0.5, 1]))
  print(format(pattern, 1)) // run error: 2 1
}
