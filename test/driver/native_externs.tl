// Compiled code finds a C function in the libraries of -l and -L, and a missing one is an error at its declaration.
// RUN: rm -rf %t && mkdir %t
// RUN: echo 'int triple(unsigned char x) { return 3 * x; }' | cc -x c -shared -fPIC - -o %t/libtriple.so
// RUN: tfcc %s -O -L %t -l triple | FileCheck %s
// RUN: tfcc %s -L %t -l triple -o %t/program && env LD_LIBRARY_PATH=%t %t/program | FileCheck %s
// RUN: not tfcc %s 2>&1 | FileCheck %s --check-prefix=MISSING
// RUN: not tfcc %s -o %t/unlinked 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: test ! -e %t/unlinked
// CHECK: 600
// LINK: undefined reference to `triple'
// LINK: error: 'cc' could not link the program
// MISSING: native_externs.tl:[[@LINE+1]]:{{[0-9]+}}: error: cannot find the C function 'triple'
extern func triple(x: u8) -> i32

func main() { print(triple(200)) }
