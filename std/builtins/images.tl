// Convolution and pooling, on images laid out as [batch, height, width, channels].

func _check_images(name, x) {
  if x.rank != 4 { __error("{} needs images of shape [batch, height, width, channels], not {}", name, __type(x)) }
}

// The images with `rows` and `columns` of zeros added on either side. A negative count crops instead.
func _frame(x, rows, columns) {
  let (batch, height, width, channels) = (x.shape[0], x.shape[1], x.shape[2], x.shape[3])
  let shape = [batch, height + 2 * rows, width + 2 * columns, channels]
  if rows == 0 && columns == 0 { return __reshape(x, shape) }
  let (top, left) = (max(rows, 0), max(columns, 0))
  let (cut_top, cut_left) = (top - rows, left - columns)
  var framed = zeros(shape, dtype: x.dtype)
  framed[:, top:shape[1] - top, left:shape[2] - left] = x[:, cut_top:height - cut_top, cut_left:width - cut_left]
  return framed
}

// A view of every patch that the filter covers: [batch, row, filter row, column, filter column, channel].
func _patches(x, w) {
  let (kh, kw) = (w.shape[0], w.shape[1])
  return __window(__window(x, 2, x.shape[2] - kw + 1, kw, 1), 1, x.shape[1] - kh + 1, kh, 1)
}

// Convolution with a stride of 1, which needs no copy of the patches.
func _slide(x, w, rows, columns) { return einsum("bikjlc,klco->bijo", _patches(_frame(x, rows, columns), w), w) }

// The images' derivative is a convolution too, with the filter turned round, so nothing is scattered.
@derivative(of: _slide)
func _slide_vjp(x, w, rows, columns) {
  return (_slide(x, w, rows, columns), |dy| {
    let backwards = |n| n - 1 - __iota(n)
    let turned = transpose(w)[backwards(w.shape[0])[:, newaxis], backwards(w.shape[1])]
    let dx = _slide(dy, turned, w.shape[0] - 1 - rows, w.shape[1] - 1 - columns)
    let dw = einsum("bikjlc,bijo->klco", _patches(_frame(x, rows, columns), w), dy)
    return (__reshape(dx, x.shape), __reshape(dw, w.shape), (), ())
  })
}

// Convolution with any stride, on a gathered copy of the patches. Its derivative multiplies no padding between rows.
func _stride(x, w, stride) {
  let (kh, kw) = (w.shape[0], w.shape[1])
  let rows = __iota((x.shape[1] - kh) / stride + 1)[:, newaxis] * stride + __iota(kh)
  let columns = __iota((x.shape[2] - kw) / stride + 1)[:, newaxis] * stride + __iota(kw)
  return einsum("bijklc,klco->bijo", x[:, rows[:, newaxis, :, newaxis], columns[:, newaxis, :]], w)
}

func conv2d(x, w, stride = 1, padding = 0) {
  _check_images("conv2d", x)
  if w.rank != 4 { __error("conv2d needs a filter of shape [height, width, in, out], not {}", __type(w)) }
  let step = _at_least(1, stride, "the stride")
  let margin = _at_least(0, padding, "the padding")
  let (images, filter) = __promote(x, w)
  let images = __check(images, x.shape[3] == w.shape[2], "conv2d's images have {} channels, but its filter takes {}",
                       x.shape[3], w.shape[2])
  let images = __check(images, w.shape[0] <= x.shape[1] + 2 * margin && w.shape[1] <= x.shape[2] + 2 * margin,
                       "a filter of {} by {} does not fit in an image of {} by {} with a padding of {}",
                       w.shape[0], w.shape[1], x.shape[1], x.shape[2], margin)
  return step == 1 ? _slide(images, filter, margin, margin) : _stride(_frame(images, margin, margin), filter, step)
}

// The images cut into squares: [batch, row, row in the square, column, column in the square, channel].
func _squares(name, x, size) {
  _check_images(name, x)
  let side = _at_least(1, size, "the size of a pool")
  let (rows, columns) = (x.shape[1] / side, x.shape[2] / side)
  return __reshape(x[:, :rows * side, :columns * side], [x.shape[0], rows, side, columns, side, x.shape[3]])
}

func _greatest(squares) { return __reduce(squares, "max", [2, 4], false) }

// The pullback keeps only the place of each square's first maximum.
@derivative(of: _greatest)
func _greatest_vjp(squares) {
  let shape = squares.shape
  let side = shape[2]
  let spread = |pooled| __broadcast(pooled, [0, 1, 3, 5], shape)
  let places = || __broadcast(i32(__iota(side)[:, newaxis] * side + __iota(side)), [2, 4], shape)
  let greatest = _greatest(squares)
  let found = (squares == spread(greatest)) | (squares != squares)
  let first = __reduce(_select(found, places(), i32(side * side)), "min", [2, 4], false)
  return (greatest, |dy| _select(places() == spread(first), spread(dy), 0))
}

func max_pool2d(x, size) { return _greatest(_squares("max_pool2d", x, size)) }
func avg_pool2d(x, size) { return mean(_squares("avg_pool2d", x, size), axis: [2, 4]) }
