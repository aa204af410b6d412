// Each tile size, operand order and way of sharing a sum gives the CPU's product, at sizes that fill no tile.
// RUN: tfcc %s > %t.expected
// RUN: tfcc %s -O -device=dxil 2>&1 | diff %t.expected -
// tolerance: 0 0
import nn

// Small whole numbers, whose sums are exact in any order.
func numbers(shape, salt) {
  on host { return f32(reshape((arange(prod(shape)) + 100 * salt) ** 2 % 1009 % 5 - 2, shape)) }
}

// Prints a sum in which each place has its own weight.
func check(product, x, y) {
  let got = product(x, y)
  on host { print(sum(f64(got) * reshape(arange(prod(got.shape)) ** 2 % 10007 + 1, got.shape))) }
}

func main() {
  let none = len(args())
  let plain = |x, y| x @ y

  // Blocks of 8 by 8, 8 by 4, 2 by 4 and 1 by 1. The sums are of one step, of several, and of several chunks.
  check(plain, numbers([32, 130, 9], 1), numbers([32, 9, 131], 2))
  check(plain, numbers([128, 65, 33], 1), numbers([128, 33, 64], 2))
  check(plain, numbers([128, 32, 64], 1), numbers([128, 64, 33], 2))
  check(plain, numbers([19, 600], 1), numbers([600, 10], 2))

  // Sizes that are not known, with each operand and the result transposed.
  let (a, b) = (numbers([70 + none, 275 + none], 3), numbers([275 + none, 67 + none], 4))
  check(plain, a, b)
  check(|x, y| transpose(x) @ y, a[0:67], transpose(b))
  check(|x, y| transpose(x @ transpose(y)), a, a[3:40])
  check(plain, a[:, 0:none], b[0:none])
  check(plain, f64(a), f64(b))
  check(plain, i32(a), i32(b))

  // Where there are tensor cores, each layout of their squares, and their largest tiles.
  check(plain, f16(a), f16(b))
  check(|x, y| einsum("ki,jk->ji", x, y), bf16(numbers([40, 70], 5)), bf16(numbers([33, 40], 6)))
  check(|x, y| einsum("bik,bjk->bij", x, y), f16(numbers([128, 65, 20], 5)), f16(numbers([128, 66, 20], 6)))
  check(|x, y| einsum("ki,kj->ij", x, y), bf16(numbers([20, 70], 5)), bf16(numbers([20, 33], 6)))

  // A group for each element, and a thread.
  check(plain, a, b[:, 0])
  check(plain, a[0], b)

  // Long sums in pieces, with and without a remainder.
  check(|x, y| transpose(x) @ y, numbers([2003, 17], 7), numbers([2003, 9], 8))
  check(plain, numbers([4096], 7), numbers([4096], 8))
  let pullback = |image, weights| grad(|k| sum(conv2d(image, k, padding: 1) ** 2))(weights)
  check(pullback, numbers([8, 12, 11, 2], 9), numbers([3, 3, 2, 8], 10))

  // What lies beyond an edge does not count, even beside an infinity.
  check(plain, abs(a) + 1, b + inf)
}
