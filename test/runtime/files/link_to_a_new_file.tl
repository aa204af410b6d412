// Saving through a link whose target is not there yet makes the target, and keeps the link.
// RUN: rm -rf %t && mkdir -p %t/near %t/far && cd %t && ln -s ../far/real.npy near/link.npy
// RUN: tfcc %s && test -L near/link.npy && test -s far/real.npy
func main() { save("near/link.npy", [1.0, 2.0]) }
