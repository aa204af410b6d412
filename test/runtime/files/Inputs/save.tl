// Saves a value. The first argument says of what kind, and the second names the file.
func main() {
  let (kind, path) = (args()[0], args()[1])
  if kind == "small" { save(path, [[1.5, 2], [3, 4]]) }
  if kind == "large" { save(path, zeros([1000, 1000])) }
  if kind == "cube" { save(path, zeros([2, 2, 2])) }
  if kind == "pair" { save(path, (f32(1), f32(2))) }
}
