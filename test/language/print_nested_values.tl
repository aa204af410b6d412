// Strings are quoted inside other values, each long axis of a large tensor is shortened, and specs apply to elements.
// tolerance: 0 0
struct Tag { text: str }

func main() {
  print("bare", ("a",), list("b", "c"), Tag("d"))
  print(reshape(arange(1400), [7, 200]))
  print(reshape(arange(1002), [2, 501]))
  print(format("{:.1f} {:2d}", f32([[0.25, 1]]), [1, 10]) == "[[0.2, 1.0]] [ 1, 10]")
  print(format("{{{}}} {:.2f}", 1, 3) == "{1} 3.00", format("{}", "{}") == "{}")
  progress(1, 2, note: "not on standard output")
}
