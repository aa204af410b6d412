// Rolls by a few places fuse into the stencil that reads them, forward and back.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -print-after=lower 2> %t.ir | diff %t -
// RUN: not grep insert %t.ir
import "../../Inputs/digest.tl"

func energy(u) { return sum((roll(u, 1, axis: 0) + roll(u, -2, axis: 1) - roll(u, 3, axis: 1)) ** 2) }

func main() { print(digest(value_and_grad(energy)(wave([20, 75], 1)))) }
