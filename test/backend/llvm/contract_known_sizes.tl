// Contractions of known sizes, which are unrolled or get only some of the kernels, agree with the interpreter.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -threads=3 | diff %t -
// RUN: %if x86_64 %{ tfcc %s -O -mcpu=x86-64 | diff %t - %}
import "Inputs/contractions.tl"

func main() {
  products(4, 0, 9, f32(0))
  products(5, 7, 3, f32(0))
  products(16, 12, 11, f64(0))
  products(6, 5, 9, i32(0))
  products(3000, 3, 3, f32(0))
  products(55, 70, 41, f32(0))
  products(8, 3000, 9, f32(0))
  vector_products(20, 21, f64(0))
  vector_products(70, 301, f32(0))
  batched_products(1500, 3, 4, 3, f32(0))
  batched_products(5, 13, 19, 20, i64(0))
}
