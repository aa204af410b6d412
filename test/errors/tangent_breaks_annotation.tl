// A tangent is built under its struct's field annotations.
struct Layer { w: f32[2] }

func main() { print(Layer.Tangent(w: f32([1, 2, 3]))) } // compile error: 2 3
