// A top-level name may stand for the type of an extern, which an initialiser may call.
let Real = f64
extern func erfc(x: Real) -> Real
extern func cbrt(x: Real) -> Real
let root = cbrt(27)

func main() { print(erfc(0), root) }
