// Each image of a batch goes through a convolution, and what follows it, by itself.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -print-after=split-rows 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
// CHECK: = map {{.*}} < 4
// CHECK:   window
// CHECK:   contract {{.*}} : f64[12, 12, 8]
import nn
import "../../Inputs/digest.tl"

func main() { print(digest(tanh(conv2d(wave([4, 14, 14, 8], 1), wave([3, 3, 8, 8], 2))))) }
