// A size written as _ changes through inout, methods and list elements, and recursion keeps it free.
struct Log {
  values: f32[_]

  func add(inout self, v) { self.values = concat((self.values, [v])) }
}

func double(inout x) { x = concat((x, x)) }

func double_often(inout x: f32[_], times: i64) -> () {
  if times == 0 { return }
  double(&x)
  double_often(&x, times - 1)
}

func main() {
  var x: f32[_] = [1]
  double_often(&x, 2)
  var logs = list(Log([1]), Log([]))
  logs[1].add(f32(7))
  var rows = list(x, x[:1])
  double(&rows[1])
  print(x, logs, rows)
  print([i * j for i in 0..len(args()), j in 0..len(x)].shape)
}
