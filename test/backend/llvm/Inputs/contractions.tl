// Small whole numbers, whose sums of products are exact in any order.
func numbers(shape, salt, like) {
  let i = arange(prod(shape))
  return reshape(like.dtype((i * i + salt * i) % 1009 % 7 - 3), shape)
}

// A number that depends on each element and on its place.
func digest(x) {
  let flat = i64(reshape(x, [size(x)]))
  return sum(flat * (arange(len(flat)) % 251 + 1))
}

// An m by k by n product, in every transposition.
func products(m, k, n, like) {
  let (a, b) = (numbers([m, k], 1, like), numbers([k, n], 2, like))
  let (at, bt) = (numbers([k, m], 3, like), numbers([n, k], 4, like))
  var total = numbers([m, n], 5, like)
  total += a @ b
  print(m, k, n, digest(total), digest(a @ transpose(bt)), digest(transpose(at) @ b),
        digest(transpose(at) @ transpose(bt)), digest(einsum("ik,kj->ji", a, b)))
}

func vector_products(m, k, like) {
  let (a, b) = (numbers([m, k], 1, like), numbers([m, k], 2, like))
  let (x, y) = (numbers([k], 3, like), numbers([m], 4, like))
  print(m, k, digest(a @ x), digest(y @ a), x @ x, digest(einsum("i,j->ij", y, x)),
        digest(einsum("ik,ik->i", a, b)), digest(einsum("ik,ik->k", a, b)), digest(a[:, ::2] @ x[::2]))
}

func batched_products(items, m, k, n, like) {
  let (a, b) = (numbers([items, m, k], 1, like), numbers([items, k, n], 2, like))
  let (heads, other) = (numbers([m, items, k], 3, like), numbers([m, items, n], 4, like))
  print(items, m, k, n, digest(a @ b), digest(a @ broadcast_to(b[0], b.shape)),
        digest(einsum("ibk,bkj->ibj", heads, b)), digest(einsum("ibk,ibj->bkj", heads, other)))
}
