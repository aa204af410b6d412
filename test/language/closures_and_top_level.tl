// A closure uses a top-level var itself, defaults see top-level names, and a block without a return gives ().
var count = 1
let BASE = 10

func offset(x, by = BASE + count) { return x + by }

func main() {
  let read = || count
  let tick = || { count += 1 }
  print(tick(), read(), count)
  let BASE = 1000
  print(offset(BASE))
}
