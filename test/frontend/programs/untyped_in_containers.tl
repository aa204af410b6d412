// Lists, variables and shape built-ins wait for a type, as constants and float expressions do.
// tolerance: 1e-12 0
func main() {
  let tenths: list[f64] = list(i * 0.1 for i in 0..3)
  let zeros: list[f64] = list(0 for _ in 0..2)
  let pairs: list[(f64, u8)] = list((0.1, 3), (1, 4))
  print("lists", tenths, zeros, pairs, f64(list(i * 0.1 for i in 0..2)[1]))
  let growing: variable[f64[_]] = variable([0.1])
  growing.value = concat((growing.value, [0.2]))
  print("variable", growing.value)
  print("reduced", f64(sum([i * 0.1 for i in 0..4])), f64(sum([0.1, 0.2])))
  print("reshaped", f64(reshape(arange(4) * 0.1, [2, 2])[1, 1]))
}
