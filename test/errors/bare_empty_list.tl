// An empty list needs an annotation.
func main() {
  var xs = list() // compile error:
  append(&xs, 1)
}
