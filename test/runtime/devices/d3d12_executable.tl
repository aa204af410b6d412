// An executable carries its shaders and the libraries for files. It needs a real device, and says so if it has none.
// RUN: %d3d12_stand_in
// RUN: tfcc %s -O -device=dxil -stats -o %t/program && cd %t
// RUN: llvm-readelf -d program | grep NEEDED | not grep -E 'LLVM|png|libz|jansson|csv'
// RUN: ./program 2>&1 | FileCheck %s
// RUN: cp libd3d12.so libvkd3d-proton-d3d12.so
// RUN: env -u TFCC_DXIL_DEVICE LACKS=device sh -c './program 2>&1; echo status $?' | FileCheck %s --check-prefix=NONE
// RUN: not tfcc %s -device=dxil -shared 2>&1 | FileCheck %s --check-prefix=LIBRARY
// CHECK: stat launches 1{{$}}
// CHECK: stat device_d3d12 1
// LIBRARY: error: -shared cannot be used with -device=dxil

// NONE: d3d12_executable.tl:[[@LINE+2]]:{{.*}} error: this program needs a Direct3D 12 device
// NONE: status 1
func main() { save("squares.npy", arange(100) * arange(100)) }
