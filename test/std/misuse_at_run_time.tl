// Misuse of a built-in that shows only at run time is an error at the user's call, with the values involved.
// RUN: tfcc %s -o %t
// RUN: for case in $(seq 29); do not %t $case; done 2>&1 | FileCheck %s
import nn
import linalg

func main() {
  let case = i64(args()[0])
  let n = len(args()) + 2
  let m = ones([2, n])
  let image = m[newaxis, :, :, newaxis]

  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: cannot reshape 6 elements, of shape [2, 3], to [4, 3]
  if case == 1 { print(reshape(m, [4, n])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: cannot reshape 6 elements, of shape [2, 3], to [4, -1]
  if case == 2 { print(reshape(m, [n + 1, -1])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the size -{{[23]}} is negative
  if case == 3 { print(reshape(m, [-n, 1 - n])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: max of no elements, in a tensor of shape [2, 0]
  if case == 4 { print(max(m[:, n:], axis: 1)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: argmin of no elements
  if case == 5 { print(argmin(m[:, n:])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}7{{.*}}5
  if case == 6 { print(one_hot([0, n + 4], 5)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}-3{{.*}}5
  if case == 7 { print(one_hot(-n, 5)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the count of linspace must be at least 0, but is -3
  if case == 8 { print(linspace(0, 1, -n)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a count of pad must be at least 0, but is -3
  if case == 9 { print(pad(m, [0, -n], [0, 0])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: cannot concat shapes [2, 3] and [3, 2] along axis 0
  if case == 10 { print(concat(list(m, transpose(m)))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: cannot stack shapes [2, 3] and [1, 3]
  if case == 11 { print(stack(list(m, m[:1]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: concat needs at least one tensor
  if case == 12 { print(concat(list(m)[:n - 3])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: unflatten needs a vector of 12 elements, but this one has 3
  if case == 13 { print(unflatten((m, m), ones([n]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: randint needs lo below hi, but they are 3 and 3
  if case == 14 { print(randint(n, n, [2])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the length of a permutation must be at least 0, but is -3
  if case == 15 { print(permutation(-n)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: conv2d's images have 1 channels, but its filter takes 3
  if case == 16 { print(conv2d(image, ones([1, 1, n, 1]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: a filter of 3 by 3 does not fit in an image of 2 by 3 with a padding of 0
  if case == 17 { print(conv2d(image, ones([n, n, 1, 1]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the stride must be at least 1, but is 0
  if case == 18 { print(conv(1, 1, 1, stride: 0)(image)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the size of a pool must be at least 1, but is 0
  if case == 19 { print(max_pool2d(image, n - 3)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}7{{.*}}3
  if case == 20 { print(cross_entropy(m, [0, n + 4])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: {{.*}}-3{{.*}}3
  if case == 21 { print(grad(|x| cross_entropy(x, [-n, 0]))(m)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: cross_entropy needs labels of shape [2] for logits of shape [2, 3], but they have [3]
  if case == 22 { print(cross_entropy(m, arange(n))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the rate of dropout must be between 0 and 1
  if case == 23 { print(dropout(m, n * 0.5)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: causal attention has 3 queries, but only 2 keys
  if case == 24 { print(attention(ones([n, 3]), m, m, causal: true)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: attention has 2 keys, but 3 values
  if case == 25 { print(attention(m, m, ones([n, 1]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: det needs a square matrix, not 2 by 3
  if case == 26 { print(det(m)) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: solve has a matrix of 2 rows, but a right side of 3
  if case == 27 { print(solve(eye(2), ones([n]))) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: the shape [6148914691236517206, 9] has too many elements
  if case == 28 { print(reshape(m, [6_148_914_691_236_517_206, n * n])) }
  // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: padding by 9223372036854775807 and 9223372036854775807 is too much
  if case == 29 { print(pad(m[0], [0x7fffffffffffffff], [0x7fffffffffffffff])) }
}
