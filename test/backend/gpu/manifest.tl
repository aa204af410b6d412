// An engine that reads only the manifest and the containers gets what the CPU computes, and the same errors.
// RUN: cc -I%root %S/Inputs/run_manifest.c %build/obj/backend/executor/*.o %build/obj/backend/dxil/op.o \
// RUN:   %build/obj/backend/llvm/target.o %build/obj/support/arena.o %build/obj/support/map.o %build/lib/libtfcc_rt.a \
// RUN:   `llvm-config --ldflags --libs` -ljansson -lm -pthread -o %t.run
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t
// RUN: %t.run %t gradient '{"w": {"shape": [2, 3], "data": [0.5, -1, 0.25, 1, 0.5, -0.75]}, \
// RUN:   "v": {"shape": [3, 2], "data": [1, -1, 0.5, 2, -2, 1]}, "rate": 2, \
// RUN:   "x": {"shape": [3, 2], "data": [1, 2, -1, 0.5, 3, -1]}, "y": {"shape": [3], "data": [0, 1, 1]}}' > %t.out
// RUN: %t.run %t smooth '{"x": {"shape": [5], "data": [1, 4, 9, 16, 25]}}' >> %t.out
// RUN: for name in views sizes serial tape record; do \
// RUN:   %t.run %t $name '{"x": {"shape": [4, 3], "data": [1, 2, 3, 5, 8, 13, -1, 0, 2, 4, -3, 1]}, "k": -2}' >> %t.out; done
// RUN: tfcc %s | diff - %t.out
// RUN: not %t.run %t pick '{"x": {"shape": [1], "data": [1]}, "at": {"shape": [1], "data": [7]}}' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=INDEX
// RUN: not %t.run %t add '{"x": {"shape": [1], "data": [1]}, "y": {"shape": [2], "data": [7, 8]}}' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZE
// RUN: not %t.run %t doubled '{"x": {"shape": [1], "data": [1]}}' 2>&1 | FileCheck %s --check-prefix=ASSERT
import nn

export func gradient(w: f32[k, h], v: f32[h, 2], x: f32[n, k], y: i64[n], rate: f32) -> (f32, f32[k, h], f32[h, 2]) {
  let (loss, g) = value_and_grad(|p| rate * cross_entropy(tanh(x @ p[0]) @ p[1], y))((w, v))
  return (loss, g[0], g[1])
}

export func smooth(x: f32[n]) -> f32[n] {
  var y = x
  for _ in 0..3 { y[1:n] = (y[1:n] + y[0:n - 1]) / 2 }
  return cumsum(y - x)
}

// Slices, transposes, reshapes and windows reach a contraction as they lie.
export func views(x: f32[n, m]) -> (f32[_, _], f32[_], f32[1, _, _, 1]) {
  let image = reshape(x, [1, n, m, 1])
  return (x[::2, 1:] @ transpose(x[1:, :2]), x[1] @ reshape(x, [m, n]), conv2d(image, image[0, :2, :2, :, newaxis]))
}

export func sizes(x: f32[n, m], k: i64) -> (f32[m], i64) { return (x[abs(k)] * x[-k - 1], where(n > m, n / k, m) + i64(k < 0)) }

export func serial(x: f32[n, m]) -> f32[n, m] {
  var y = x
  for i in 1..n { y[i, 0] += y[i - 1, 0] * y[i, 1] }
  return y
}

@checkpoint func layer(x) { return x * x / 16 }

export func tape(x: f32[n, m]) -> f32[n, m] {
  return grad(|t| {
    var ys: list[f32[_, _]] = list(t)
    for i in 0..4 { append(&ys, i == 1 ? pop(&ys) + 1 : layer(ys[len(ys) - 1])) }
    return sum(ys[1] * ys[3])
  })(x)
}

// It saves more values than a caller takes one by one.
@checkpoint func layers(x) {
  var y = x[1:, :] / 16
  for k in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14) { y += y @ y / (8 * k) }
  return y
}

export func record(x: f32[n, m]) -> f32[n, m] { return grad(|t| sum(layers(t)))(x) }

// INDEX: manifest.tl:[[@LINE+1]]:{{.*}} index 7 is out of range for size 1
export func pick(x: f32[n], at: i64[m]) -> f32[m] { return x[at] }

// SIZE: manifest.tl:[[@LINE+1]]:{{.*}} error:
export func add(x: f32[n], y: f32[n]) -> f32[n] { return x + y }

export func doubled(x: f32[n]) -> f32[n] {
  assert(n > 1, "too short") // ASSERT: manifest.tl:[[@LINE]]:{{.*}} assertion failed
  return 2 * x
}

func main() {
  let w = [[0.5, -1, 0.25], [1, 0.5, -0.75]]
  let v = [[1, -1], [0.5, 2], [-2, 1]]
  let results = gradient(w, v, [[1, 2], [-1, 0.5], [3, -1]], [0, 1, 1], 2)
  let x = f32([[1, 2, 3], [5, 8, 13], [-1, 0, 2], [4, -3, 1]])
  let (row, count) = sizes(x, -2)
  for number in flatten((results, smooth([1.0, 4, 9, 16, 25]), views(x), row, f32(count), serial(x), tape(x), record(x))) { print(format("{:.3f}", number)) }
}
