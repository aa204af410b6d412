// The built-ins that measure, rearrange and join tensors.

// x as it is, but a float constant becomes a float expression, which can still meet a type.
func _same(x) { return __reshape(x, x.shape) }

func _zero(x) { return x.dtype == bool ? false : 0 }

func size(x) { return _volume(_typed(x).shape) }
func broadcast_to(x, shape) { return __broadcast_to(x, shape) }

func reshape(x, shape) {
  if __kind(shape) != "tensor" || shape.rank != 1 || __is_float(shape) || !__is_known(len(shape)) {
    __error("a shape must be an integer vector of known length, such as [2, 3], not {}", __type(shape))
  }
  let is_inferred = |k| __is_known(shape[k]) && i64(shape[k]) == -1
  let inferred = sum(_vector(len(shape), |k| is_inferred(k) ? 1 : 0))
  if inferred > 1 { __error("only one size of a shape may be -1") }
  let given = _volume(_vector(len(shape), |k| is_inferred(k) ? i64(1) : i64(shape[k])))
  let count = size(x)
  let rest = inferred == 0 ? i64(1) : count / max(given, 1)
  let fits = given * rest == count && (inferred == 0 || given > 0)
  let elements = __check(_same(x), fits, "cannot reshape {} elements, of shape {}, to {}", count, x.shape, shape)
  return __reshape(elements, _vector(len(shape), |k| is_inferred(k) ? rest : i64(shape[k])))
}

func transpose(x, order = _Absent) {
  if !_is_absent(order) { return __transpose(x, order) }
  return x.rank < 2 ? _same(x) : _swap_axes(x, x.rank - 2, x.rank - 1)
}

func _check_parts(name, parts) {
  if __kind(parts) != "tuple" && __kind(parts) != "list" {
    __error("{} takes a tuple or a list of tensors, as in {}((a, b)), not {}", name, name, __type(parts))
  }
  return __check(len(parts), len(parts) > 0, "{} needs at least one tensor", name)
}

func concat(parts, axis = 0) {
  let count = _check_parts("concat", parts)
  if __kind(parts) == "tuple" { return __concat(parts, axis) }
  let first = parts[min(count - 1, 0)]
  let along = _axis(axis, first.rank)
  var total = 0
  for part in parts {
    let fits = all(_resized(part, along, 0) == _resized(first, along, 0))
    total += __check(part.shape[along], fits, "cannot concat shapes {} and {} along axis {}",
                     first.shape, part.shape, along)
  }
  let outline = _lines(first, along).shape
  var joined = __empty([outline[0], total, outline[2]], first.dtype)
  var at = 0
  for part in parts {
    let n = part.shape[along]
    joined[:, at:at + n] = __reshape(part, [outline[0], n, outline[2]])
    at += n
  }
  return __reshape(joined, _resized(first, along, total))
}

func _stack_list(parts, count) {
  let first = parts[min(count - 1, 0)]
  var stacked = __empty(__concat(([count], first.shape), 0), first.dtype)
  for (i, part) in enumerate(parts) {
    stacked[i] = __check(part, all(part.shape == first.shape), "cannot stack shapes {} and {}", first.shape, part.shape)
  }
  return stacked
}

func stack(parts, axis = 0) {
  let count = _check_parts("stack", parts)
  let stacked = __kind(parts) == "tuple" ? __stack(parts) : _stack_list(parts, count)
  let along = _axis(axis, stacked.rank)
  return along == 0 ? stacked : __transpose(stacked, _vector(stacked.rank, |k| k == along ? 0 : k < along ? k + 1 : k))
}

// Pads `axis` and those after it.
func _pad_from(axis, x, before, after, value) {
  if axis == x.rank { return x }
  let first = _at_least(0, before[axis], "a count of pad")
  let last = _at_least(0, after[axis], "a count of pad")
  let first = __check(first, first <= _MOST_I64 - x.shape[axis] - last, "padding by {} and {} is too much",
                      first, last)
  let border = |n| __broadcast(value, [], _resized(x, axis, n))
  let stays = __is_known(first + last) && first + last == 0
  return _pad_from(axis + 1, stays ? x : __concat((border(first), x, border(last)), axis), before, after, value)
}

func pad(x, before, after, value = 0) {
  for counts in (before, after) {
    if counts.rank != 1 || !__is_known(len(counts)) || len(counts) != x.rank {
      __error("pad needs one count for each of the {} axes of {}, not {}", x.rank, __type(x), __type(counts))
    }
  }
  if value.rank != 0 { __error("the value of pad must be a scalar, not {}", __type(value)) }
  let (inside, outside) = x.dtype == bool && __is_constant(value) ? (x, bool(value)) : __promote(_same(x), value)
  return _pad_from(0, inside, before, after, outside)
}

// Which diagonal each element of the last two axes lies on. The main one is 0, and those above it are positive.
func _diagonals(name, x) {
  if x.rank < 2 { __error("{} needs a matrix, or a batch of them, not {}", name, __type(x)) }
  return __iota(x.shape[-1]) - __iota(x.shape[-2])[:, newaxis]
}

func tril(x, k = 0) { return _select(_diagonals("tril", x) <= _integer(k, "the k of tril"), x, _zero(x)) }
func triu(x, k = 0) { return _select(_diagonals("triu", x) >= _integer(k, "the k of triu"), x, _zero(x)) }

func diag(x) {
  if x.rank == 1 { return _select(eye(len(x), dtype: bool), x, _zero(x)) }
  if x.rank != 2 { __error("diag needs a vector or a matrix, not {}", __type(x)) }
  let i = __iota(min(x.shape[0], x.shape[1]))
  return x[i, i]
}
