// Inputs from a formula, and a summary of results that rounding errors in f64 leave as it is.
func wave(shape, salt) { return reshape(sin(arange(prod(shape), dtype: f64) * 1.7 + salt), shape) }

// Each element has a weight of its own, so that a misplaced one shows.
func digest(value) {
  var total: f64 = 0
  for leaf in leaves(value) { total += sum(f64(leaf) * (2 + wave(leaf.shape, 0))) }
  return format("{:.6e}", total)
}
