// A file's own names hide imported and built-in ones in that file alone: the standard modules still see theirs.
import nn

let pi = 3
struct str { length }
func exp(x) { return x + 100 }
func relu(x) { return -x }
func sum(x) { return len(x) }

func main() {
  print(exp(1), relu(2), sum([5, 5, 5]), pi)
  print(softmax(f32([0, 0])), mean(f32([1, 2])), logsumexp(f32([0])))
  let word: str = str(7)
  let max = word.length
  let dense = max + 1
  print(dense, argmax([1, 9, 2]))
}
