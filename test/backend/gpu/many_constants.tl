// A kernel whose scalars do not fit in the root signature reads them from a buffer.
// RUN: tfcc %s -device=dxil 2>&1 | FileCheck %s --implicit-check-not=remark
// RUN: tfcc %s -emit-dxil -o %t && grep -q constants_in %t/manifest.json
// CHECK: 561
export func spread(k: i64) -> i64[33] {
  return [k, k + 1, k + 2, k + 3, k + 4, k + 5, k + 6, k + 7, k + 8, k + 9, k + 10, k + 11, k + 12, k + 13, k + 14,
          k + 15, k + 16, k + 17, k + 18, k + 19, k + 20, k + 21, k + 22, k + 23, k + 24, k + 25, k + 26, k + 27,
          k + 28, k + 29, k + 30, k + 31, k + 32]
}

func main() { on device(0) { print(sum(spread(1 + len(args())))) } }
