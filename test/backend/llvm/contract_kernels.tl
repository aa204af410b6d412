// Sites share their kernels, known sizes get only those that they need, and each target's widest tile has no spills.
// RUN: tfcc %s -O -emit-llvm -target=x86_64 -mcpu=x86-64-v3 | grep '^define.*@contract' > %t
// RUN: FileCheck %s --implicit-check-not=define < %t
// RUN: tfcc %s -O -S -target=x86_64 -mcpu=x86-64-v4 | FileCheck %s --check-prefix=AVX512
// RUN: tfcc %s -O -S -target=x86_64 -mcpu=znver3 | FileCheck %s --check-prefix=AVX2
// RUN: tfcc %s -O -S -target=aarch64 | FileCheck %s --check-prefix=NEON

// CHECK-DAG: define {{.*}} @contract.f32x8.tile4x2(
// CHECK-DAG: define {{.*}} @contract.f32x8.tile6x2(
// CHECK-DAG: define {{.*}} @contract.f32x8.copy_pack(

// The inner loop starts on a cache line, and ends with an addition that fuses with its branch.
// AVX2-LABEL:    contract.f32x8.tile6x2:
// AVX2:          .p2align 6
// AVX2-NEXT:     [[LOOP:.LBB[0-9_]+]]:
// AVX2-NOT:      %rsp
// AVX2-COUNT-12: vfmadd231ps
// AVX2:          addq %{{.*[[:space:]]+}}jne [[LOOP]]

// AVX512-LABEL:    contract.f32x16.tile6x4:
// AVX512-NOT:      64-byte Spill
// AVX512-COUNT-24: vfmadd231ps {{.*}}%zmm
// AVX512-NOT:      64-byte Spill
// AVX512:          retq

// NEON-LABEL:    contract.f32x4.tile6x4:
// NEON-COUNT-24: fmla v{{[0-9]+}}.4s

func main() {
  let (a, b, c) = (uniform([59, 100]), uniform([100, 128]), uniform([128, 192]))
  print(a @ b @ c)
}
