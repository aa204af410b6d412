// Large work fills a large GPU. The group counts also show that threads lie along rows, where elements are neighbours:
// a column sum has a thread for each column of each part, and a row's work has a group.
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t && %python %S/Inputs/summary.py %t/manifest.json | FileCheck %s
import nn

// CHECK: total: groups [2048, 1]
export func total(x: f32[4096, 4096]) -> f32 { return sum(x) }

// CHECK: columns: groups [2048, 512]
export func columns(x: f32[65536, 512]) -> f32[512] { return sum(x, axis: 0) }

// CHECK: rows: groups [4096]
export func rows(x: f32[4096, 512]) -> f32[4096] { return sum(x, axis: 1) }

// CHECK: few_rows: groups [2048, 4]
export func few_rows(x: f32[4, 4194304]) -> f32[4] { return max(x, axis: 1) }

// CHECK: channels: groups [2048, 16]
export func channels(x: f32[128, 16, 32, 32]) -> f32[16] { return sum(x, axis: [0, 2, 3]) }

// CHECK: normalised: groups [8192]
export func normalised(x: f32[8, 1024, 768]) -> f32[8, 1024, 768] { return softmax(x) }

// CHECK: loss_and_slope: groups [1024, 1, 16384]
export func loss_and_slope(x: f32[1024, 1024]) -> (f32, f32[1024, 1024]) { return value_and_grad(|p| sum(p * p))(x) }

// CHECK: running: groups [512, 32, 16, 1, 16, 512, 16384
export func running(x: f32[1048576]) -> f32[1048576] { return cumsum(x) }

// Of six steps, the first five take turns in two buffers.
// CHECK: steps: {{.*}} buffers 4
export func steps(x: f32[64, 64]) -> f32[64, 64] { return x @ x @ x @ x @ x @ x @ x }
