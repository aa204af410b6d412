// Popping an empty list is an error.
func main() {
  var xs = list(1)[:len(args())]
  print(pop(&xs)) // run error:
}
