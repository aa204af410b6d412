// Dense linear algebra on one matrix at a time. Integers become f32, and 16-bit floats compute in f32.
//
// The factorisations work on blocks of rows or columns: scalar loops inside a block, and a matrix product between
// blocks. A small matrix is one block, so it costs no more than its arithmetic.

let _BLOCK = 16
let _HIGHEST_ORDER = 12   // of a derivative

// Where the squares leave the type's range, a power of two brings them back without rounding.
func _rescaling(x) {
  let (limit, factor) = x.dtype == f64 ? (2.0 ** 800, 2.0 ** 600) : (2.0 ** 80, 2.0 ** 90)
  let rough = sum(x * x)
  return _select(rough > limit, x.dtype(1 / factor), _select(rough < 1 / limit, x.dtype(factor), 1))
}

func _length(x) {
  let scale = _rescaling(x)
  let scaled = x * scale
  return sqrt(sum(scaled * scaled)) / scale
}

@derivative(of: _length)
func _length_vjp(x) {
  let scale = _rescaling(x)
  let scaled = x * scale
  let squares = sum(scaled * scaled)
  let root = sqrt(_select(squares == 0, 1, squares))
  return (_select(squares == 0, 0, root) / scale, |dy| _select(squares == 0, 0, dy) * (scaled / root))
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
    let shape = __is_known(len(b)) ? b.shape : _resized(b, 0, len(matrix))
    return __reshape(solver(matrix, __reshape(sides, [len(matrix), columns])), shape)
  }, _square(name, left))
}

func _swap_rows(inout x, i, j) {
  for k in 0..x.shape[1] { (x[i, k], x[j, k]) = (x[j, k], x[i, k]) }
}

// Solves with one triangle of `a`, whose diagonal counts as 1 if it is `unit`.
func _substitute(a, b, lower, unit = false) {
  let (n, columns) = (len(a), b.shape[1])
  let row = |step| lower ? step : n - 1 - step
  var x = b
  for start in range(0, n, _BLOCK) {
    let count = min(_BLOCK, n - start)
    if n > _BLOCK {
      let (first, solved) = lower ? (start, 0) : (n - start - count, n - start)
      x[first:first + count] -= a[first:first + count, solved:solved + start] @ x[solved:solved + start]
    }
    for step in start..start + count {
      let i = row(step)
      for earlier in start..step {
        for j in 0..columns { x[i, j] -= a[i, row(earlier)] * x[row(earlier), j] }
      }
      if !unit {
        for j in 0..columns { x[i, j] /= a[i, i] }
      }
    }
  }
  return x
}

func _solve_triangular(a, b, lower) { return _substitute(a, b, lower) }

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

// Elimination with partial pivoting: `a[order]` is L @ U, which share `lu` since L's diagonal is 1. `parity` is the
// sign of the permutation.
func _factor(a) {
  let n = len(a)
  var lu = a
  var order = __iota(n)
  var parity = 1
  for start in range(0, n, _BLOCK) {
    let end = min(start + _BLOCK, n)
    for k in start..end {
      var best = k
      for i in k + 1..n {
        if abs(lu[i, k]) > abs(lu[best, k]) || is_nan(lu[i, k]) { best = i }
      }
      if best != k {
        _swap_rows(&lu, k, best)
        (order[k], order[best]) = (order[best], order[k])
        parity = -parity
      }
      let pivot = lu[k, k] == 0 ? 1 : lu[k, k]
      for i in k + 1..n {
        let multiple = lu[i, k] / pivot
        lu[i, k] = multiple
        for j in k + 1..end { lu[i, j] -= multiple * lu[k, j] }
      }
    }
    if n > _BLOCK {
      lu[start:end, end:] = _substitute(lu[start:end, start:end], lu[start:end, end:], lower: true, unit: true)
      lu[end:, end:] -= lu[end:, start:end] @ lu[start:end, end:]
    }
  }
  return (lu, order, parity)
}

func _solve(a, b) {
  let (lu, order, _) = _factor(a)
  return _substitute(lu, _substitute(lu, b[order], lower: true, unit: true), lower: false)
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

// The determinant as a polynomial, which divides by nothing (Bird's method).
func _expand(a) {
  var x = a
  for _ in 1..len(a) {
    let below = sum(triu(broadcast_to(diag(x), a.shape), k: 1), axis: 1)
    x = (diag(below) - triu(x, k: 1)) @ a
  }
  return x[0, 0]
}

// The determinant, by steps that can be differentiated at a singular matrix too. With complete pivoting, a pivot that is
// zero or mere rounding means that all the rest is. Each term of that part's determinant has the degree of its size, so
// one that is larger than the highest order of a derivative shows in none.
func _eliminate(a) {
  let n = len(a)
  var rest = a
  var product = f64(1)
  let rounding = (a.dtype == f64 ? 1e-13 : 1e-5) * __reduce(abs(stop_gradient(a)), "max", all, false)
  for k in 0..n {
    let size = n - k
    let best = argmax(abs(rest[k:, k:]))
    let (row, column) = (k + best / size, k + best % size)
    _swap_rows(&rest, k, row)
    if column != k { (rest[:, k], rest[:, column]) = (rest[:, column], rest[:, k]) }
    if (row != k) != (column != k) { product = -product }
    let pivot = rest[k, k]
    if pivot == 0 || (abs(pivot) < rounding && size <= _HIGHEST_ORDER) {
      product *= size <= _HIGHEST_ORDER ? _expand(f64(rest[k:, k:])) : 0
      break
    }
    product *= f64(pivot)
    rest[k + 1:, k + 1:] -= (rest[k + 1:, k] / pivot)[:, newaxis] * rest[k, k + 1:]
  }
  return a.dtype(product)
}

func _determinant(a) {
  let (lu, _, parity) = _factor(a)
  let pivots = f64(diag(lu))
  var product = prod(pivots)
  // It may have left the range only on its way.
  if product == 0 || !is_finite(product) { product = prod(sign(pivots)) * exp(sum(log(abs(pivots)))) }
  return a.dtype(parity * product + 0)   // adding 0 clears the sign of a zero
}

// Whether the inverse is accurate, going by the pivots.
func _is_regular(a) {
  let least_pivot = __reduce(abs(diag(_factor(a)[0])), "min", all, false)
  return least_pivot > 1e-4 * __reduce(abs(a), "max", all, false)
}

// The inverse gives the cofactors quickly, if it is accurate and the determinant is in range.
func _cofactors(a, determinant) {
  let by_inverse = abs(determinant) >= _smallest_normal(a) && is_finite(determinant) && _is_regular(stop_gradient(a))
  return by_inverse ? determinant * transpose(_invert(a)) : grad(_eliminate)(a)
}

// Of two or three rows, by their own formula.
func _tiny_cofactors(a) {
  let (n, m) = (len(a), f64(a))
  let at = |i, j| m[i % n, j % n]
  let cofactor = |i, j| {
    if n == 2 { return i == j ? at(i + 1, j + 1) : -at(i + 1, j + 1) }
    return at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1)
  }
  return a.dtype([cofactor(i, j) for i in 0..n, j in 0..n])
}

@derivative(of: _determinant)
func _determinant_vjp(a) {
  let value = _determinant(a)
  return (value, |dy| dy * (len(a) == 2 || len(a) == 3 ? _tiny_cofactors(a) : _cofactors(a, value)))
}

func det(a) { return _widely(_determinant, _square("det", a)) }

func _cholesky(a) {
  let n = len(a)
  var factor = a
  for start in range(0, n, _BLOCK) {
    let end = min(start + _BLOCK, n)
    if n > _BLOCK { factor[start:, start:end] -= factor[start:, :start] @ transpose(factor[start:end, :start]) }
    for k in start..end {
      let root = sqrt(factor[k, k])
      factor[k, k] = root > 0 ? root : nan
      for i in k + 1..n {
        factor[i, k] /= root
        for j in k + 1..min(i + 1, end) { factor[i, j] -= factor[i, k] * factor[j, k] }
      }
    }
  }
  return tril(factor)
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
