// A processor or an architecture that tfcc does not know is a wrong command line, not a crash inside LLVM.
// RUN: tfcc %s -S -target=x86_64 -mcpu=pentium9 2>%t; test $? = 2
// RUN: tfcc %s -S -target=sparc 2>>%t; test $? = 2
// RUN: FileCheck %s < %t
// CHECK: error: unknown processor 'pentium9'; the choices are native, x86-64,
// CHECK: error: unsupported target 'sparc-unknown-linux-gnu'
func main() {}
