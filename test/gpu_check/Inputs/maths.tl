// The device's functions are within 2 ULPs of the host's f64 ones, for arguments of any size, and have their special values.

func check(name, f, x) {
  let got = f(x)
  on host {
    let want = x.dtype(f(f64(concat((x, x))))[len(x):]) // not just f(x), which the compiler would take `got` for
    let ulp = x.dtype(1) + x.dtype(1e-10) == 1 ? 2.0 ** -23 : 2.0 ** -52
    let is_close = abs(f64(got) - f64(want)) <= 2 * f64(ulp) * abs(f64(want))
    print(name, all(is_close | (got == want) | ((got != got) & (want != want))))
  }
}

// Of both signs, from 2 ** -most to 2 ** most.
func spread(most) {
  on host {
    let sizes = f64(2) ** (f64(arange(-4000, 4001)) * most / 4000.001)
    return concat((sizes, -sizes, f64([0, 1, -1, inf, -inf, nan])))
  }
}

func main() {
  let (narrow, wide) = (f32(spread(125)), spread(1020))
  check("sin", |x| sin(x), narrow)
  check("cos", |x| cos(x), narrow)
  check("tan", |x| tan(x), narrow)
  check("asin", |x| asin(x), narrow)
  check("acos", |x| acos(x), narrow)
  check("atan", |x| atan(x), narrow)
  check("atan2", |x| atan2(x, -0.5), narrow)
  check("%", |x| x % 0.75, narrow)
  check("sinh", |x| sinh(x), narrow)
  check("cosh", |x| cosh(x), narrow)
  check("sqrt", |x| sqrt(x), narrow)
  check("f64 sin", |x| sin(x), wide)
  check("f64 cos", |x| cos(x), wide)
  check("f64 sqrt", |x| sqrt(x), wide)
  check("f64 round", |x| round(x) + floor(x) + ceil(x), wide)
  check("f16", |x| x.dtype(f16(x)), wide)
  check("bf16", |x| x.dtype(bf16(x)), wide)
}
