// The built-ins that ask the runtime: assertions, the command line, the clock, the progress bar and replicas.

func assert(c, message = "") {
  if __kind(message) != "str" { __error("the message of an assert must be a string, not {}", __type(message)) }
  let heading = __is_known(message) && message == "" ? "assertion failed" : "assertion failed: "
  if c {} else { __service("fail_assert", (), heading + message) }
}

func args() {
  let strings: list[str] = list()
  return __service("args", strings)
}

func clock() { return __service("clock", f64) }

func progress(done, total, note = "") {
  if __kind(note) != "str" { __error("the note of progress must be a str, not {}", __type(note)) }
  __service("progress", (), _integer(done, "the work done"), _integer(total, "the total of progress"), note)
}

func replica_id() { return __service("replica_id", i64) }
func replica_count() { return __service("replica_count", i64) }

func _sum_over_replicas(x) { return __service("all_reduce", x, x, 0) }

// Each replica's value goes into every replica's result.
@derivative(of: _sum_over_replicas)
func _sum_over_replicas_vjp(x) { return (_sum_over_replicas(x), |dy| _sum_over_replicas(dy)) }

func _combine_replicas(x, op) {
  if op == "sum" { return _widely(_sum_over_replicas, x) }
  if op == "mean" { return _statistic(|t| _sum_over_replicas(t) / replica_count(), x) }
  return __service("all_reduce", x, x, op == "max" ? 1 : 2)
}

// Messages cost more than copies, so the leaves of type T travel as one vector.
func _combine_leaves(v, T, op) {
  var count = 0
  for leaf in leaves(v) { if leaf.dtype == T { count += size(leaf) } }
  if count == 0 || replica_count() == 1 { return v }

  var vector = __empty([count], T)
  var at = 0
  for leaf in leaves(v) {
    if leaf.dtype == T {
      vector[at:at + size(leaf)] = __reshape(leaf, [size(leaf)])
      at += size(leaf)
    }
  }
  let numbers = _combine_replicas(vector, op)
  return __scan_leaves(|first, leaf| {
    if leaf.dtype != T { return (first, leaf) }
    return (first + size(leaf), __reshape(numbers[first:][:size(leaf)], leaf.shape))
  }, 0, v)[1]
}

func all_reduce(v, op = "sum") {
  if __kind(op) != "str" || !__is_known(op) || !(op == "sum" || op == "mean" || op == "max" || op == "min") {
    __error("the op of all_reduce must be the constant \"sum\", \"mean\", \"max\" or \"min\", not {}", op)
  }
  if __kind(v) == "tensor" { return _combine_replicas(_typed(v), op) }
  let rest = __map(|x| __is_float(x) ? _typed(x) : _combine_replicas(_typed(x), op), v)
  return _combine_leaves(_combine_leaves(_combine_leaves(_combine_leaves(rest, f16, op), bf16, op), f32, op), f64, op)
}
