// RUN: tfcc %s 2>&1 | FileCheck %s --check-prefix=PIPE --match-full-lines
// RUN: script -qec "tfcc %s" /dev/null </dev/null | cat -v | FileCheck %s
// The bar is drawn only on a terminal, gives the time left, and is erased before a line is printed.
// PIPE-NOT: %
// PIPE: half
// PIPE-NOT: %
// CHECK: 0% [{{ +}}] 0/4 {{ *}}first{{\^..K\^M\^..K}}half
// CHECK-NEXT: 50% [{{=+ +}}] 2/4, {{[0-9:]+}} left {{.*}}100% [{{=+}}] 4/4
func main() {
  progress(0, 4, "first\nsecond")
  print("half")
  progress(2, 4)
  progress(4, 4)
}
