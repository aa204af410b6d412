// Combines values over the replicas, the last of which then does what the argument says.
func main() {
  let id = replica_id()
  let x = [f32(id), id == 1 ? nan : 1.0]
  print(replica_count(), all_reduce(x), all_reduce(x, op: "max"), all_reduce(id, op: "min"), all_reduce(f16(id), op: "mean"))

  let fault = id == replica_count() - 1 ? args()[0] : "none"
  assert(fault != "fail")
  if fault == "finish" { return }
  print(len(all_reduce(ones([fault == "resize" ? 3 : 2]))) + sum(all_reduce(x)))
}
