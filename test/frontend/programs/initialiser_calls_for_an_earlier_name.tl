// A top-level name is there for the functions that later initialisers call, even where their work could fuse with its own.
// A size that an annotation binds is a top-level name from then on, and so no longer a closure's capture.
let a = exp(linspace(0, 1, 2000))
func scaled(x) { return a * x }
let b = scaled(a)

func length(y: f32[n]) { return (|| n)() }
let early = length([1.0])
let _pair: f32[n] = [1.0, 2.0]

func main() { print(sum(b), early, length([3.0, 4.0])) }
