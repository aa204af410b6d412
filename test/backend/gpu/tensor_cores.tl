// A product of 16-bit operands uses tensor cores even where another kernel has widened them, and its IR says so.
// RUN: tfcc %s -O -emit-ptx | grep -E 'wmma.mma.*bf16'
// RUN: tfcc %s -passes=deabstract,autodiff,lower -emit-ir -o %t.tir && grep 'contract from_bf16' %t.tir
// RUN: tfcc %t.tir -passes= -emit-ir | diff - %t.tir
func main() {
  let a = bf16(normal([512, 512]))
  print(a @ a)
}
