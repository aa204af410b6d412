// A determinant is right where the product of its pivots leaves the range on its way, and activations take integers.
import linalg
import nn

func main() {
  var singular = 100 * eye(160)
  singular[159, 159] = 0
  print(det(singular), det(diag(f64([1e200, 1e200, 1e-200, -1e-200]))))
  print(softplus(u8([1, 200])), gelu(i32([50000]), approximate: true))
}
