// An update copies nothing because another variable is touched meanwhile, nor because a reshaped row outlives it.
// RUN: tfcc %s -stats 2>&1 | FileCheck %s
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK: 2000 1000.0 1000.0
// CHECK: stat peak_bytes {{[4-7][0-9]{6}$}}
struct Table {
  count = 0
  cells: f32[_]

  func set(inout self, i) {
    self.cells[i] = 1
    self.count += 1
  }
}

var table = Table(cells: zeros([1000000]))
var calls = 0

func bump(inout x, i) {
  x[i] += 1
  calls += 1
}

func main() {
  for i in 0..1000 { table.set(i) }
  for i in 0..1000 { bump(&table.cells, i) }
  let cells = sum(table.cells) - 1000
  table.cells = zeros([0])

  var (m, total) = (ones([10000, 100]), zeros([100]))
  for i in 0..1000 {
    let row = reshape(m, [-1, 100 + len(args())])[i]
    m[i] = 2
    total += row
  }
  print(table.count + calls, cells, total[0])
}
