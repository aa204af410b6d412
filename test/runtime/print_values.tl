// RUN: tfcc %s | FileCheck %s --match-full-lines --strict-whitespace
// Each kind of value has one spelling, and a string is quoted only inside another value.
struct Named { name: str, w: f32[2] }

func main() {
  // CHECK:true false 255 -9223372036854775808 a "b"
  print(true, false, u8(255), -9223372036854775807 - 1, "a \"b\"")
  // CHECK-NEXT{LITERAL}:[[1, 2], [3, 4]] [] [[], []] []
  print([[1, 2], [3, 4]], zeros([0]), zeros([2, 0]), zeros([0, 2]))
  // CHECK-NEXT:(1, "é\t\"\\\n") (1,) list("", "a")
  print((1, "é\t\"\\\n"), (1,), list("", "a"))
  let named = Named("x", [1, 2])
  // CHECK-NEXT:Named(name: "x", w: [1.0, 2.0]) Named.Tangent(w: [1.0, 2.0])
  print(named, tangent(named))
}
