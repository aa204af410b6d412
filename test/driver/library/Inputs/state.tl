// A library with every kind of state, and calls that fail while they hold memory.
let table = sqrt(f32(arange(4096)))
var weights = zeros([4096])
var history: list[f32[_]] = list()
var label = "none"
let handle = variable(0)

// Each row has temporaries of its own, on any thread.
export func look_up(x: i64[n]) -> f32[n] {
  return [sum(sort(table[:1000 + i % 7] * table[x[i]])) / sum(table[:1000 + i % 7]) for i in 0..n]
}

export func train(index: i64) -> f32 {
  weights += 1
  weights[0] += 1
  append(&history, weights * 2)
  if len(history) > 3 { history = history[1:] }
  label = format("{:.1f}", weights[1])
  handle.value += 1
  let latest = variable(ones([4096]), name: label == "1.0" ? "first" : "later")
  latest.value = latest.value + weights
  return weights[index]
}

export func inspect(index: i64) -> (f32, i64, str) {
  return (weights[index] + sum(history[len(history) - 1] - 2 * weights), handle.value, label)
}
