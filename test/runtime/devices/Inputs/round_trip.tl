// Sends more than the batches can stage at once, and takes it back. The one kernel changes nothing.
func main() {
  on host {
    var x = arange(2700001 + len(args()))
    on device(0) { x[0] = 0 }
    assert(all(x == arange(len(x))))
  }
}
