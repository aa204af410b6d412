// The files of -emit-dxil appear together or not at all.
// RUN: rm -rf %t && mkdir -p %t/old/manifest.json && cd %t
// RUN: not tfcc %s -emit-dxil -o old 2>&1 | grep "cannot write 'old/manifest.json': Is a directory"
// RUN: ls -A old | count 1
// RUN: (ulimit -f 1; not tfcc %s -emit-dxil -o new) 2>&1 | grep "cannot write 'new/.*': File too large"
// RUN: test ! -e new
export func twice(x: f32[n]) -> f32[n] { return x * 2 }
