// What CUDA's kernels have that shaders lack, and what they leave to the host.
// RUN: tfcc %s -O -emit-ptx -verify-diagnostics -o %t
// RUN: FileCheck %s --input-file=%t --implicit-check-not=.approx --implicit-check-not=.ftz

// A product and a sum round apart, and a kernel of floats tests no address.
// CHECK:      .entry
// CHECK-NOT:  selp
// CHECK:      mul.rn.f32
// CHECK-NEXT: add.rn.f32
export func affine(x: f32[n]) -> f32[n] { return x * x + 2 }

// A subscript may come from a kernel that has failed, so this one reads where its buffer ends.
// CHECK: .entry
// CHECK: ld.param.{{[bu]}}64 {{.*}}_param_1]
// CHECK: {{atom|red}}{{.*}}.add.f64
export func scatter(x: f64[n], at: i64[m], y: f64[m]) -> f64[n] { return grad(|t| sum(t[at] * y))(x) }

// CHECK: wmma.mma.{{.*}}.f32.f32
export func halves(a: f16[m, k], b: f16[k, n]) -> f16[m, n] { return a @ b }

// CHECK: wmma.mma.{{.*}}.f32.bf16.bf16.f32
export func brains(a: bf16[m, k], b: bf16[k, n]) -> bf16[m, n] { return a @ b }

// CHECK: st.global.{{[bu]}}8
export func signs(x: f64[n]) -> bool[n] { return sin(sqrt(x)) > 0 }

// CHECK: sqrt.rn.f64
export func narrow_angles(x: f32[n]) -> f32[n] { return asin(x) + acos(x) + tan(x) + sinh(x) }

export func angles(x: f64[n]) -> f64[n] {
  return atan(x) // expected-remark {{this runs on the host, since the device has no 'atan' for f64}}
}
