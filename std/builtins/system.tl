// The built-ins that ask the runtime: the clock, the progress bar and replicas.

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

func all_reduce(v, op = "sum") {
  if __kind(op) != "str" || !__is_known(op) || !(op == "sum" || op == "mean" || op == "max" || op == "min") {
    __error("the op of all_reduce must be the constant \"sum\", \"mean\", \"max\" or \"min\", not {}", op)
  }
  return __map(|x| _combine_replicas(_typed(x), op), v)
}
