// An annotation at the top level binds names for the whole file, and functions see a let once it is initialised.
let table: f32[rows, 2] = ones([3 + len(args()), 2])
let total = count() * 2
let scaled = |x| x * rows
var (first, second) = (1, "two")

func count() { return sum(table) }

func main() {
  second += "!"
  print(rows, total, scaled(2), first, second)
}
