// RUN: not tfcc %s 2>&1 >/dev/full | FileCheck %s --check-prefix=FULL
// RUN: { tfcc %s 2>%t || echo "status $?" >>%t; } | head -1
// RUN: FileCheck %s --check-prefix=PIPE <%t
// Output that cannot be written ends the program with an error at the `print`, and not with a signal.
func main() {
  // FULL: output_fails.tl:[[@LINE+3]]:{{.*}} error: cannot write to standard output: No space left on device
  // PIPE: error: cannot write to standard output: Broken pipe
  // PIPE-NEXT: status 1
  for i in 0..1000000 { print(i) }
}
