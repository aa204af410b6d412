// The built-in functions, under names that a file's own declarations of libm's do not hide.
func our_exp(x) { return exp(x) }
func our_expm1(x) { return expm1(x) }
func our_log(x) { return log(x) }
func our_log1p(x) { return log1p(x) }
func our_sin(x) { return sin(x) }
func our_cos(x) { return cos(x) }
func our_tan(x) { return tan(x) }
func our_tanh(x) { return tanh(x) }
func our_erf(x) { return erf(x) }
