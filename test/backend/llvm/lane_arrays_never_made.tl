// The arrays of a loop that makes no trips take no memory, whatever their sizes would be.
func filtered(i, trips, shape) {
  var s = 0.0
  for k in 0..trips {
    var a = zeros(shape)
    for t in 0..1000 {
      a[t % 2, 0] += f32(i + t)
      s = s * 0.5 + a[k, 0]
    }
  }
  return s
}

func main() {
  let none = len(args())
  print(sum([filtered(i, none, [none - 3, 1]) for i in 0..64]))
  print(sum([filtered(i, none, [none + 30000, none + 30000]) for i in 0..64]))
}
