// The checker changes a var's fields in place, but no copy, capture, branch or loop sees that.
struct Inner {
  a = 0, b = 0
  func sum(self) { return self.a + self.b }
}
struct Outer { inner = Inner(), c = 0 }

func main() {
  let z = len(args())
  var v = Outer()
  v.inner.a = 1
  let (whole, part) = (v, v.inner)
  v.inner.a = 2
  let inner = v.inner
  v.inner.b = 3
  let method = v.inner.sum
  v.inner.a = 4
  if z > 0 { v.inner.a = 5 } else { v.inner.b += 1 }
  v.c = 6
  for _ in 0..z { v.c += 1 }
  var w = v
  w.inner.a = 7
  (v.inner.a, v.inner.b) = (v.inner.b + 4, v.inner.a)
  print(whole, part, inner, method())
  print(v, w)
}
