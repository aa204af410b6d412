// RUN: tfcc %s -O -threads=1 -- 0 >%t.one
// RUN: env TFCC_THREADS=64 tfcc %s -O -- 0 | diff %t.one -
// RUN: not tfcc %s -O -threads=8 -- 1 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: env TFCC_THREADS=many not tfcc %s -- 0 2>&1 | FileCheck %s --check-prefix=SETTING
// More threads than cores give the same bits as one, and an error in any thread reaches the user.
// SETTING: error: TFCC_THREADS is 'many'
func main() {
  let n = 1000000
  let shift = i64(args()[0])
  let x = sin(f32(arange(n)))
  for trip in 0..20 {
    // ERROR: threads.tl:[[@LINE+1]]:{{.*}} error: {{.*}}1000000
    print(sum([exp(x[i + shift] + trip) for i in 0..n]))
  }
}
