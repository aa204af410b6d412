// An extern finds libc and libm, but neither the compiler's runtime nor the libraries that it happens to load.
// RUN: tfcc %s -interpret -verify-diagnostics
extern func getpid() -> i32
extern func cbrt(x: f64) -> f64
extern func rt_element_count(rank: i32, sizes: i64) -> i64 // expected-error {{cannot find the C function}}
extern func LLVMIsMultithreaded() -> i32 // expected-error {{cannot find the C function}}

func main() { print(getpid(), cbrt(8), rt_element_count(0, 0), LLVMIsMultithreaded()) }
