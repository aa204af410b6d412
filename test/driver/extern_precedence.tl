// A function of a library that -l names hides one of the C library, in a run as it does in an executable.
// RUN: rm -rf %t && mkdir %t
// RUN: echo 'double y0(double x) { return 3 * x; }' | cc -fno-builtin -x c -shared -fPIC - -o %t/libmine.so
// RUN: for mode in -O0 -interpret; do tfcc %s $mode -L %t -l mine | grep -x 6.0 || exit; done
extern func y0(x: f64) -> f64

func main() { print(y0(2)) }
