// An extreme equals one of its elements, though those are sums that a kernel could make in another order.
// RUN: tfcc %s -device=dxil | FileCheck %s
// RUN: tfcc %s -O -verify-each -device=dxil | FileCheck %s
// CHECK:      8 0.0
// CHECK-NEXT: [-0.595{{[0-9]*}}, -0.708{{[0-9]*}}]
func distances(points, q) { return [sum((p - q) ** 2) for p in points] }

func main() {
  let points = reshape(sin(f32(arange(20 * 1000))), [20, 1000]) + 0.3
  let q = cos(f32(arange(1000)))
  let far = distances(points, q * 2)
  print(argmin(distances(points, q)), min(far - min(far)))
  print(grad(|v| min(distances(points, v)))(q)[:2])
}
