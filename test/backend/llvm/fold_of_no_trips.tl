// A sum of no rows has its own sizes, which need not be those of the rows that it would have had.
func main() {
  let none = len(args())
  var (few, many) = (3, 500)
  let (short, long) = (ones([none + 3]), ones([many]))
  print(sum([long * i for i in 0..none], axis: 0), sum([ones([few]) * i for i in 0..none], axis: 0))
  print(grad(|a| sum([sum(sin(a * i) * long) for i in 0..none]))(short))
  print(sum([sum(short * ones([1000000])) * short * i for i in 0..none + 2], axis: 0)) // run error: 3 1000000
}
