// RUN: tfcc %s -O -check -Rtransfers -verify-diagnostics
// A host loop over a list of tensors leaves them on the device, and receives only the sum that it prints.
func main() {
  var xs: list[f32[_]] = list()
  for n in 0..3 + len(args()) { append(&xs, ones([n])) }
  for x in xs {
    print(x + x) // expected-remark {{f32[?] is copied from device 0 to the host to show it as text}}
  }
}
