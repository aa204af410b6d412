// Any number of ties share a derivative equally, even in a tensor that becomes scalars.
func main() {
  print(grad(|x| max(x))([1.0, 1.0, 1.0]), jvp(|x| min(x), ones([4]), [4.0, 0.0, 0.0, 0.0])[1])
  print(grad(|x| {
    var s = 0.0
    for i in 0..20 + len(args()) { s += sum(min(x * i, axis: 1)) }
    return s
  })(ones([2, 5])))
}
