// Division, shifts and powers are right at the edges where the processor's own instructions trap or wrap their count.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s | diff %t -
// RUN: tfcc %s -O | diff %t -
func show(x) {
  let y = where(x == 0, 1, x)[:, newaxis]
  print(x / y, x % y, x / 7, x % 7, x / 8, x % 8, abs(x))
  print(x << y, x >> y, x ** (y & 63), x ** 5)
}

func main() {
  let k = len(args())
  let x = [0, 1, -1, 7, -7, 8, 31, 32, 63, 64, -64, 2147483647, -2147483648, 9223372036854775807] + k
  show(x)
  show(x + 1)
  show(i32(x))
  show(u8(x))
}
