// -Fo writes an export's one shader, which LLVM reads back, and lists the kernels if there are several.
// RUN: tfcc %s -O -T cs_6_2 -E hardmax_rows -enable-16bit-types -Fo %t.dxil
// RUN: obj2yaml %t.dxil | FileCheck %s
// RUN: not tfcc %s -O -Fo %t.both 2>&1 | FileCheck %s --check-prefix=SEVERAL
// RUN: not tfcc %s -O -E absent -Fo %t.none 2>&1 | FileCheck %s --check-prefix=ABSENT
// CHECK: NativeLowPrecision: true
// SEVERAL: there are 2 kernels
// SEVERAL: note: hardmax_rows.0.dxil
// SEVERAL: note: twice.1.dxil
// ABSENT: exports no function 'absent'
import nn

export func hardmax_rows(x: f16[n, 256]) -> f16[n, 256] { return hardmax(x) }
export func twice(x: f32[n]) -> f32[n] { return x + x }
