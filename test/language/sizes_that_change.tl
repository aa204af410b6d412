// A size written as `_` may change in a var, a field and a variable, through inout too.
struct Log { rows: f32[_, 2] }

func grow(inout x) { x = concat((x, x[:1] + 1)) }
func pick(first) { if first { return ones([2]) } else { return ones([3]) } }

func main() {
  var v: i64[_] = [1]
  grow(&v)
  var log = Log(zeros([1, 2]))
  grow(&log.rows)
  log.rows = concat((log.rows, log.rows))
  let shared: variable[i64[_]] = variable([5])
  grow(&shared.value)
  shared.value = concat((shared.value, v))
  print(v, log.rows.shape, shared.value)
  print("several returns", pick(len(args()) == 0), pick(len(args()) > 0))
  let rows: list[f32[2]] = list(ones([2]))
  print("a list's spelled size is known", len(rows[0]) == 2 ? "yes" : 0)
}
