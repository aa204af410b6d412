// A link that cannot be made is an error, which leaves no output and no temporary file.
// RUN: rm -rf %t && mkdir %t && cd %t && export TMPDIR=%t
// RUN: not env PATH=/absent "$(command -v tfcc)" %s -o out 2>&1 | grep "error: cannot run 'cc': No such file"
// RUN: not tfcc %s -o out -l absent 2>&1 | grep "error: 'cc' could not link the program"
// RUN: (ulimit -f 0; not tfcc %s -o out) 2>&1 | grep "error: cannot write '.*\.o': File too large"
// RUN: mkdir -p %t.bare/bin && ln -f "$(command -v tfcc)" %t.bare/bin
// RUN: not %t.bare/bin/tfcc %s -o out 2>&1 | grep "error: cannot read the runtime library '.*bare/lib/libtfcc_rt.a'"
// RUN: ls -A | count 0
func main() {}
