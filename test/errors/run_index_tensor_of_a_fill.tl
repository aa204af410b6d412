// An index tensor is checked although the gather fuses with a fill, and reads no memory.
func main() {
  let table = ones([500, 300])
  print(sum(table[[1, len(args()) + 900]])) // run error: 900 500
}
