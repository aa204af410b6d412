// Prints a file. The first argument says as what type, and the second names it.
func main() {
  let (type, path) = (args()[0], args()[1])
  if type == "vector" { let x: f64[_] = load(path); print(x) }
  if type == "matrix" { let x: f64[_, _] = load(path); print(x) }
  if type == "pairs" { let x: f64[_, 2] = load(path); print(x) }
  if type == "bytes" { let x: u8[_] = load(path); print(x) }
  if type == "ints" { let x: i32[_] = load(path); print(x) }
  if type == "longs" { let x: i64[_] = load(path); print(x) }
  if type == "flags" { let x: bool[_] = load(path); print(x) }
  if type == "picture" { let x: u8[_, _, _] = load(path); print(x) }
  if type == "list" { let x: list[f64[_]] = load(path); print(x) }
  if type == "w" { let x: f64[_] = load(path, name: "w"); print(x) }
}
