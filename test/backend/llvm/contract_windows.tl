// A convolution and both its pullbacks, which contract overlapping windows in place, agree with the interpreter.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -threads=3 | diff %t -
// RUN: tfcc %s -O0 | diff %t -
import "Inputs/contractions.tl"

func convolve(side, width, inputs, outputs, stride, padding) {
  let x = numbers([3, side, side + 2, inputs], 1, f32(0))
  let w = numbers([width, width, inputs, outputs], 2, f32(0))
  let (y, pullback) = vjp(|(x, w)| conv2d(x, w, stride: stride, padding: padding), (x, w))
  let (dx, dw) = pullback(numbers(y.shape, 3, f32(0)))
  print(digest(y), digest(dx), digest(dw))
}

func main() {
  convolve(9, 3, 1, 16, 1, 1)
  convolve(7, 3, 12, 21, 1, 1)
  convolve(11, 4, 3, 5, 2, 0)
  convolve(5, 1, 40, 40, 1, 0)
}
