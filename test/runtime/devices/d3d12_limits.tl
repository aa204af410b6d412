// A device that lacks a feature, is full or is removed gives a located error that says so.
// RUN: %d3d12_stand_in
// RUN: tfcc %s -O -device=dxil -enable-16bit-types
// RUN: env LACKS=i64 not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --check-prefix=I64
// RUN: env LACKS=doubles not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --check-prefix=DOUBLES
// RUN: env LACKS=doubles tfcc %s -O -device=dxil -emulate-f64
// RUN: env LACKS=16-bit not tfcc %s -O -device=dxil -enable-16bit-types 2>&1 | FileCheck %s --check-prefix=HALF
// RUN: env MODEL=0x60 not tfcc %s -O -device=dxil -T cs_6_2 2>&1 | FileCheck %s --check-prefix=MODEL
// RUN: env MODEL=0x51 not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: env HANG=1 not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --check-prefix=HANG
// RUN: env MEMORY=8000000 not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --check-prefix=FULL
//
// What is not needed is not asked for, and free buffers make way: 20 MB holds any one of the last tensors.
// RUN: env MODEL=0x60 LACKS=16-bit MEMORY=20000000 tfcc %s -O -device=dxil

func main() {
  let n = 100 + len(args())
  // I64: d3d12_limits.tl:[[@LINE+4]]:{{.*}} error: this kernel needs i64, which the Direct3D 12 device lacks
  // MODEL: d3d12_limits.tl:[[@LINE+3]]:{{.*}} error: this kernel needs shader model 6.2, {{.*}} compile with -T cs_6_0
  // OLD: d3d12_limits.tl:[[@LINE+2]]:{{.*}} error: the Direct3D 12 device lacks shader model 6
  // HANG: d3d12_limits.tl:[[@LINE+1]]:{{.*}} error: the Direct3D 12 device was removed, since a kernel ran for too long
  print(arange(n) * 3)
  // DOUBLES: d3d12_limits.tl:[[@LINE+1]]:{{.*}} error: this kernel needs doubles
  print(f64(arange(n)) * 0.1)
  // HALF: d3d12_limits.tl:[[@LINE+1]]:{{.*}} error: this kernel needs 16-bit types
  print(f16(f32(arange(n))))
  // FULL: d3d12_limits.tl:[[@LINE+1]]:{{.*}} error: out of memory: {{[0-9]+}} bytes are needed on the device
  for size in 1..5 { print(arange(size * n * 5000)) }
}
