// A struct that moves along a tangent keeps its shapes.
struct Box { item }

func main() {
  print(Box(ones([2])) + Box.Tangent(ones([3, 2]))) // compile error: 3 2
}
