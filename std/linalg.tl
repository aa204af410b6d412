// Dense linear algebra on one matrix at a time. Integers become f32, and 16-bit floats compute in f32.

// Where the squares leave the type's range, a power of two brings them back without rounding.
func _length(x) {
  let (limit, factor) = x.dtype == f64 ? (2.0 ** 800, 2.0 ** 600) : (2.0 ** 80, 2.0 ** 90)
  let rough = sum(x * x)
  let scale = _select(rough > limit, x.dtype(1 / factor), _select(rough < 1 / limit, x.dtype(factor), 1))
  let scaled = x * scale
  return sqrt(sum(scaled * scaled)) / scale
}

@derivative(of: _length)
func _length_vjp(x) {
  let length = _length(x)
  return (length, |dy| _select(length == 0, 0, dy) * (x / _select(length == 0, 1, length)))
}

func norm(x) { return _widely(_length, _floats(x)) }

func _square(name, a) {
  if a.rank != 2 { __error("{} needs one square matrix, not {}", name, __type(a)) }
  let n = __is_known(a.shape[1]) ? a.shape[1] : a.shape[0]
  let square = __check(_floats(a), a.shape[0] == a.shape[1], "{} needs a square matrix, not {} by {}",
                       name, a.shape[0], a.shape[1])
  return __reshape(square, [n, n])
}

// Checks a system of equations, and gives `solver` its right side as a matrix.
func _solve_with(name, solver, a, b) {
  if b.rank != 1 && b.rank != 2 {
    __error("the right side of {} must be a vector or a matrix, not {}", name, __type(b))
  }
  let (left, right) = __promote(a, b)
  return _widely(|matrix| {
    let sides = __check(matrix.dtype(right), len(b) == len(a), "{} has a matrix of {} rows, but a right side of {}",
                        name, len(a), len(b))
    let columns = b.rank == 1 ? 1 : b.shape[1]
    return __reshape(solver(matrix, __reshape(sides, [len(matrix), columns])), b.shape)
  }, _square(name, left))
}

func _swap_rows(inout x, i, j) {
  if i != j { (x[i], x[j]) = (x[j], x[i]) }
}

// Solves with the part of `a` below or above its diagonal, and with `diagonal` in the diagonal's place.
func _substitute(a, diagonal, b, lower) {
  let n = len(a)
  var x = b
  for step in 0..n {
    let i = lower ? step : n - 1 - step
    let from = lower ? 0 : i + 1
    x[i] = (x[i] - a[i, from:from + step] @ x[from:from + step]) / diagonal[i]
  }
  return x
}

func _solve_triangular(a, b, lower) { return _substitute(a, diag(a), b, lower) }

@derivative(of: _solve_triangular)
func _solve_triangular_vjp(a, b, lower) {
  let x = _solve_triangular(a, b, lower)
  return (x, |dx| {
    let db = _solve_triangular(transpose(a), dx, !lower)
    let da = -db @ transpose(x)
    return (lower ? tril(da) : triu(da), db, ())
  })
}

func solve_triangular(a, b, lower = true) {
  return _solve_with("solve_triangular", |matrix, sides| _solve_triangular(matrix, sides, lower), a, b)
}

// Crout's method with partial pivoting: `a[order]` is L @ U, which share `lu` since L's diagonal is 1. `parity` is the
// sign of the permutation.
func _factor(a) {
  let n = len(a)
  var lu = a
  var order = __iota(n)
  var parity = 1
  for k in 0..n {
    lu[k:, k] -= lu[k:, :k] @ lu[:k, k]
    let best = k + argmax(abs(lu[k:, k]))
    _swap_rows(&lu, k, best)
    _swap_rows(&order, k, best)
    if best != k { parity = -parity }
    let pivot = lu[k, k]
    if pivot != 0 { lu[k + 1:, k] /= pivot }
    lu[k, k + 1:] -= lu[k, :k] @ lu[:k, k + 1:]
  }
  return (lu, order, parity)
}

func _solve(a, b) {
  let (lu, order, _) = _factor(a)
  let halfway = _substitute(lu, ones([len(a)], dtype: a.dtype), b[order], true)
  return _substitute(lu, diag(lu), halfway, false)
}

@derivative(of: _solve)
func _solve_vjp(a, b) {
  let x = _solve(a, b)
  return (x, |dx| {
    let db = _solve(transpose(a), dx)
    return (-db @ transpose(x), db)
  })
}

func solve(a, b) { return _solve_with("solve", _solve, a, b) }

func _invert(a) { return _solve(a, eye(len(a), dtype: a.dtype)) }

@derivative(of: _invert)
func _invert_vjp(a) {
  let inverse = _invert(a)
  return (inverse, |dy| -transpose(inverse) @ dy @ transpose(inverse))
}

func inv(a) { return _widely(_invert, _square("inv", a)) }

func _log_determinant(a) {
  let (lu, _, parity) = _factor(a)
  let pivots = diag(lu)
  return sum(log(abs(pivots))) + log(parity * prod(sign(pivots)))
}

@derivative(of: _log_determinant)
func _log_determinant_vjp(a) { return (_log_determinant(a), |dy| dy * transpose(_invert(a))) }

func logdet(a) { return _widely(_log_determinant, _square("logdet", a)) }

// `det(a) * transpose(inv(a))` is no derivative at a singular matrix, so the elimination itself is differentiated. With
// complete pivoting a zero pivot means that all that remains is zero. The lowest term of its determinant then has the
// degree of its size, and is kept where first and second derivatives can see it.
func _determinant(a) {
  let n = len(a)
  var rest = a
  var product = f64(1)
  for k in 0..n {
    let size = n - k
    let best = argmax(abs(rest[k:, k:]))
    let (row, column) = (k + best / size, k + best % size)
    _swap_rows(&rest, k, row)
    if column != k { (rest[:, k], rest[:, column]) = (rest[:, column], rest[:, k]) }
    if (row != k) != (column != k) { product = -product }
    let pivot = rest[k, k]
    if pivot == 0 && size > 1 {
      product *= size == 2 ? f64(pivot * rest[k + 1, k + 1] - rest[k, k + 1] * rest[k + 1, k]) : 0
      break
    }
    product *= f64(pivot)
    rest[k + 1:, k + 1:] -= (rest[k + 1:, k] / pivot)[:, newaxis] * rest[k, k + 1:]
  }
  return a.dtype(product + 0)   // adding 0 clears the sign of a zero
}

func det(a) { return _widely(_determinant, _square("det", a)) }

// Dividing the diagonal by its own root makes it NaN unless the matrix is positive definite.
func _cholesky(a) {
  var factor = zeros_like(a)
  for k in 0..len(a) {
    let column = a[k:, k] - factor[k:, :k] @ factor[k, :k]
    factor[k:, k] = column / sqrt(column[0])
  }
  return factor
}

// With the lower triangle and half the diagonal written as P, and S = inv(L)' P(L' dL) inv(L), da is P(S + S').
@derivative(of: _cholesky)
func _cholesky_vjp(a) {
  let factor = _cholesky(a)
  return (factor, |dy| {
    let project = |x| 0.5 * (tril(x) + tril(x, k: -1))
    let divide = |x| transpose(_solve_triangular(transpose(factor), x, false))
    let s = divide(divide(project(transpose(factor) @ tril(dy))))
    return project(s + transpose(s))
  })
}

func cholesky(a) { return _widely(_cholesky, _square("cholesky", a)) }
