// Misuse of a built-in that shows at compile time is an error at the user's call, in the user's terms.
// RUN: not tfcc %s -check -split-input-file 2>&1 | FileCheck %s
func main() {
  let m = ones([2, 3])

  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}axis 2
  print(sum(m, axis: 2))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error:
  print(mean(m, axis: [0, -2]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}axis -3 is out of range for a tensor of rank 2
  print(cumsum(m, axis: -3))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}axis -1 is out of range for a tensor of rank 0
  print(sort(m[0, 0]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the axis must be a constant
  print(flip(m, axis: len(args())))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}axis
  print(sum(m, 0))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}max of two tensors is elementwise
  print(max(m, m, axis: 0))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the axis must be an integer
  print(argmax(m, axis: [0, 1]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}min of no elements
  print(min(m[:0]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}cannot reshape 6 elements, of shape [2, 3], to [4, 2]
  print(reshape(m, [4, 2]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}only one size of a shape may be -1
  print(reshape(m, [-1, -1]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}a shape must be an integer vector
  print(reshape(m, (3, 2)))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error:
  print(zeros([2.5]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error:
  print(transpose(m, [0, 0]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error:
  print(broadcast_to(m, [3, 3]))
}

// -----
func main() {
  let m = ones([2, 3])

  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}concat takes a tuple or a list of tensors
  print(concat([m, m]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}f64
  print(concat((m, f64(m))))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}axis 3 is out of range
  print(stack((m, m), axis: 3))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}pad needs one count for each of the 2 axes
  print(pad(m, [1], [1]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}tril needs a matrix
  print(tril(m[0]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}diag needs a vector or a matrix
  print(diag(m[newaxis]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the shift of roll must be an integer
  print(roll(m, 0.5))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the end of arange must be an integer
  print(arange(2.5))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the indices of one_hot must be integers, not f32[2, 3]
  print(one_hot(m, 3))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}f64
  print(clamp(m, f64(0), 1))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}uniform needs a float type, not i32
  print(uniform([2], dtype: i32))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the key must be an integer
  print(normal([2], key: 0.5))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}conv2d needs images of shape [batch, height, width, channels], not f32[2, 3]
  print(conv2d(m, m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}avg_pool2d needs images
  print(avg_pool2d(m, 2))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}must be a float tensor
  print(jacobian(|p| p[0])((m, m)))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}f64
  print(unflatten(m, f64(arange(6))))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the op of all_reduce must be
  print(all_reduce(m, op: "prod"))
}

// -----
func main() {
  let m = ones([2, 3])

  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error:
  print(grad(|x| sum(all_reduce(x, op: "max")))(m))
}

// -----
import nn
import linalg

func main() {
  let m = ones([2, 3])

  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}cross_entropy needs one label for each row of logits
  print(cross_entropy(m, m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}the labels of cross_entropy must be integers
  print(cross_entropy(m, m[:, 0]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}attention's queries have the width 3, but its keys have 2
  print(attention(m, transpose(m), m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}4
  print(dense(4, 2)(m))
  var (model, opt) = (m, adam(m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}a gradient of shape [3] does not fit a leaf of shape [2, 3]
  opt.step(&model, m[0])
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}inv needs one square matrix, not f32[2, 2, 3]
  print(inv([m, m]))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}cholesky needs a square matrix, not 2 by 3
  print(cholesky(m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}f64
  print(solve(eye(2), f64([1, 2])))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}_select
  print(_select(true, m, m))
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}__op
  print(__op("exp", m))
}
