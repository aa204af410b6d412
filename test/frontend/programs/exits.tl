// Early exits leave nested loops, placement blocks and walks over leaves, and later code sees earlier names.
struct Point { x: f32, y: f32 }

func search(k) {
  for i in 0..5 {
    for j in 0..5 {
      if i * j == k { return (i, "found") }
    }
  }
  let next = k + 1
  while next > 100 { return (next, "big") }
  return (next, "none")
}

func always() {
  print("tested")
  return true
}

func main() {
  let z = len(args())
  print(search(z + 6), search(z + 7), search(z + 200))
  var x = 0
  while x < 10 && (x < 3 || x % 2 == 1) {
    x += 1
    on host {
      if x == 1 { continue }
    }
    print("x", x)
  }
  while always() {
    x += 1
    if x == 6 { break }
  }
  let points = list(Point(1, 2), Point(3, 4))
  for (i, (a, b)) in enumerate(zip(leaves(points), leaves(tangent(points) * 2))) {
    if i == 1 { continue }
    if i == 3 { break }
    print("leaves", i, a, b)
  }
}
