// conv2d and both its derivatives match a plain loop for every small stride, padding and filter size.
func whole(shape, salt) { return reshape(f32((arange(prod(shape)) + salt) ** 2 % 7 - 3), shape) }

func by_loops(x: T[batch, height, width, inputs], w: T[kh, kw, inputs, outputs], stride, padding) {
  var y = zeros([batch, (height + 2 * padding - kh) / stride + 1, (width + 2 * padding - kw) / stride + 1, outputs])
  for i in 0..y.shape[1] {
    for j in 0..y.shape[2] {
      for k in 0..kh * kw {
        let (row, column) = (i * stride + k / kw - padding, j * stride + k % kw - padding)
        if row >= 0 && row < height && column >= 0 && column < width {
          y[:, i, j] += x[:, row, column] @ w[k / kw, k % kw]
        }
      }
    }
  }
  return y
}

func results(convolve, x, w, stride, padding) {
  let (y, pullback) = vjp(|(a, b)| convolve(a, b, stride, padding), (x, w))
  return flatten((y, pullback(whole(y.shape, 3))))
}

func main() {
  let x = whole([2, 5, 4, 2], 1)
  var agree = 0
  for stride in 1..4 {
    for padding in range(0, 4, 1) {
      for kh in 1..4 {
        let w = whole([kh, 5 - kh, 2, 3], 2)
        let got = results(|a, b, s, p| conv2d(a, b, stride: s, padding: p), x, w, stride, padding)
        agree += all(got == results(by_loops, x, w, stride, padding))
      }
    }
  }
  print(agree, "of 36")
  let image = reshape(f32(arange(35)), [1, 5, 7, 1])
  for size in 1..5 { print(size, sum(max_pool2d(image, size)), sum(avg_pool2d(image, size))) }
  print("integers", conv2d(i32(image), ones([5, 6, 1, 1], dtype: i32)), conv2d(u8(image), ones([5, 6, 1, 1])))
}
