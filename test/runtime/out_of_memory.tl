// A tensor that the address space could hold, but not the machine, is an error at once. Earlier output is kept.
func main() {
  print("before")
  let order = argsort(zeros([(1 << 44) + len(args())])) // run error: memory
  print(order[0])
}
