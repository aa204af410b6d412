// A line end is ignored after `..`, `?`, `:`, `->`, `,` and an attribute, and counts again in braces inside brackets.
struct Pair {
  @no_derivative
  left: f32,
  right: f32,
}

func larger(a: i64, b: i64,) ->
  i64 {
  return a > b ?
    a :
    b
}

func apply(f, x) { return f(x) }

func main() {
  var total =
    0
  for i in 1..
    4 { total +=
      i }
  let doubled = apply(|x| {
    let y = x + 1
    return y * 2
  }, total
     + 1)
  print(total, doubled, larger(2, 3,), [1, 2,], (1, 2,), tangent(Pair(1, 2)))
}
