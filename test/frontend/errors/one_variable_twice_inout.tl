// Two `&` arguments may not name the value of one top-level variable.
let total = variable(0)

func bump(inout a, inout b) {
  a += 1
  b += 10
}

func main() {
  bump(&total.value, &total.value) // compile error: two total
}
