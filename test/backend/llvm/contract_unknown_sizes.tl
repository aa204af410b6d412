// Contractions of sizes that are known only at run time agree with the interpreter, on every path through the planner.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -threads=1 | diff %t -
// RUN: tfcc %s -O0 -threads=3 | diff %t -
// RUN: %if x86_64 %{ tfcc %s -O0 -mcpu=x86-64 | diff %t - %}
import "Inputs/contractions.tl"

func run(like) {
  for m in [0, 1, 2, 7, 13] {
    for n in [1, 3, 10, 17, 40] {
      for k in [0, 3, 21] { products(m, k, n, like) }
    }
  }
  // Packing of either operand, several blocks of the sum, partial sums, and a streamed operand.
  for sizes in [[55, 70, 41], [9, 515, 19], [8, 3000, 9], [2, 300, 230], [530, 4, 9], [53, 17, 22]] {
    products(sizes[0], sizes[1], sizes[2], like)
  }
  for sizes in [[0, 5], [5, 0], [1, 1], [9, 7], [37, 45], [2, 170_003]] { vector_products(sizes[0], sizes[1], like) }
  for sizes in [[3, 5, 4, 2], [5, 13, 9, 20], [20, 700, 10, 9]] {
    batched_products(sizes[0], sizes[1], sizes[2], sizes[3], like)
  }
}

func main() {
  run(f32(0))
  for n in [3, 19] {
    products(n, n + 2, n + 4, f64(0))
    products(n, n + 2, n + 4, i32(0))
    products(n, n + 2, n + 4, i64(0))
  }
}
