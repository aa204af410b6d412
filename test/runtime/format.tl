// RUN: tfcc %s | FileCheck %s --match-full-lines --strict-whitespace
// A field of `format` gives what Python's does, for each element.
func main() {
  // CHECK:{1} }
  print(format("{{{}}} }}", 1))
  // CHECK-NEXT:|   42|-0042|42.00|4.2e+01|1|
  print(format("|{:5d}|{:05d}|{:.2f}|{:.1e}|{:d}|", 42, -42, 42, 42, true))
  // CHECK-NEXT:|    2.50|2|  2.5|1e+06|100000|  nan|-inf|
  print(format("|{:8.2f}|{:.0f}|{:5}|{:g}|{:g}|{:5.2f}|{:e}|", 2.5, 2.5, 2.5, 1e6, 1e5, nan, -inf))
  // CHECK-NEXT:|3.14|10.0|1e+02|1.23e+03|1.5e-05|
  print(format("|{:.3}|{:.3}|{:.3}|{:.3}|{:.3}|", pi, 10.0, 100.0, 1234.5, 1.5e-5))
  // CHECK-NEXT:|θ  |ab|
  print(format("|{:3}|{:.2}|", "θ", "abc"))
  // CHECK-NEXT{LITERAL}:[[ 1.0, -2.5], [10.0,  0.2]]
  print(format("{:4.1f}", [[1, -2.5], [10, 0.25]]))
}
