// Tensors that all iterations share are made before the vector loop, so they go to no place that lies inside it.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O0 -verify-each | diff %t -
// RUN: tfcc %s -O -verify-each | diff %t -
import "../../Inputs/digest.tl"

func joined(x, shared) { return [concat((shared * e, sin(shared))) for e in x] }

// The loop's tape has a size that only the run knows, so the map has a scalar version too.
func settled(start, table, trips) {
  let turned = sin(transpose(table))
  var x = start
  for k in 0..trips { x += 0.01 * sin(x * turned[k % 3, 1] + turned[0, k % 2]) }
  return x
}

func main() {
  let x = wave([19 + len(args())], 1)
  print(digest(joined(x, wave([2], 2))), digest(variance(joined(x, wave([5], 2)), axis: 0)))
  print(digest(grad(|x| sum([settled(e, wave([5, 6], 3), 300 + len(args())) for e in x]))(x)))
}
