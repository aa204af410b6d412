// A mask that is off at run time allows more queries than keys; a shape may be of bytes; an error shows an index as written.
import nn

func main() {
  let causal = len(args()) > 0
  print(attention(ones([2, 1]), ones([1, 1]), [[3.0]], causal: causal))
  print(reshape(arange(2), u8([2, 1])))
  print(arange(6 + len(args()))[-7]) // run error: index -7 size 6
}
