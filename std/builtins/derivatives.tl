// The built-ins on derivatives and leaves that follow from `vjp`, `jvp` and `leaves`.

func _check_tensor(x, what) {
  if __kind(x) != "tensor" || !__is_float(x) { __error("{} must be a float tensor, not {}", what, __type(x)) }
}

// One pullback for each row, so that f and its effects run once.
func jacobian(f) {
  return |x| {
    _check_tensor(x, "the argument of jacobian or hessian")
    let (y, pullback) = vjp(f, x)
    _check_tensor(y, "the result of jacobian's function")
    var rows = __empty([size(y), size(x)], x.dtype)
    for i in 0..size(y) { rows[i] = __reshape(pullback(y.dtype(_counters(y.shape) == i)), [size(x)]) }
    return __reshape(rows, __concat((y.shape, x.shape), 0))
  }
}

func hessian(f) { return jacobian(grad(f)) }
func hvp(f, x, v) { return jvp(grad(f), x, v)[1] }

func _check_one_type(name, v) {
  for leaf in leaves(v) {
    if leaf.dtype != __float_type(v) {
      __error("{} needs leaves of one element type, but finds {} and {}", name, __float_type(v), leaf.dtype)
    }
  }
}

// The number of elements in all the leaves; known if their sizes are.
func _leaf_elements(v) {
  if !__has_list(v) { return sum(_vector(len(leaves(v)), |k| size(leaves(v)[k]))) }
  var count = 0
  for leaf in leaves(v) { count += size(leaf) }
  return count
}

func flatten(v) {
  _check_one_type("flatten", v)
  var vector = __empty([_leaf_elements(v)], __float_type(v))
  var at = 0
  for leaf in leaves(v) {
    vector[at:at + size(leaf)] = __reshape(leaf, [size(leaf)])
    at += size(leaf)
  }
  return vector
}

func unflatten(v, vector) {
  _check_one_type("unflatten", v)
  if vector.rank != 1 { __error("unflatten needs a vector, not {}", __type(vector)) }
  let count = _leaf_elements(v)
  let numbers = __check(__cast(vector, __float_type(v)), len(vector) == count,
                        "unflatten needs a vector of {} elements, but this one has {}", count, len(vector))
  return __scan_leaves(|at, leaf| (at + size(leaf), __reshape(numbers[at:][:size(leaf)], leaf.shape)), 0, v)[1]
}
