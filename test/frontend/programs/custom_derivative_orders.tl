// A pullback may call its function with ever new known values; only the orders that are used get built.
func power(x, n) { return x ** n }

@derivative(of: power)
func power_vjp(x, n) { return (power(x, n), |dy| (dy * n * power(x, n - 1), ())) }

func scale(xs, k) { return list(x * k for x in xs) }

@derivative(of: scale)
func scale_vjp(xs, k) { return (scale(xs, k), |dy| (dy * k * 2, ())) }

func main() {
  print(grad(grad(|x| power(x, 4)))(f32(2)), jvp(|x| power(x, 3), f32(2), 1))
  print(grad(|xs| sum(concat(scale(xs, 3.0))))(list(f32([1]), f32([1, 2]))))
}
