// The words after `--` go to the program, even those that look like flags, and `-` reads it from standard input.
// RUN: tfcc -interpret - -- -O "two words" -- <%s | FileCheck %s
// CHECK: list("-O", "two words", "--")
func main() { print(args()) }
