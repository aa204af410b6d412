// An output file appears whole or not at all, and a write that fails is an error, never a signal.
// RUN: rm -rf %t && mkdir %t && cd %t && seq -f 'let a%%g = 1' 50000 >long.tl
// RUN: fails() { "$@" 2>error; test $? = 1; }

// RUN: echo old >out && ln -s out link
// RUN: tfcc --emit-ast -o link %s && test -L link && grep -q 'let a = 1' out

// RUN: echo old >out
// RUN: echo 'let =' | fails tfcc - -emit-ast -o out
// RUN: (ulimit -f 1; fails tfcc long.tl -emit-ast -o out) && grep "cannot write 'out': File too large" error
// RUN: grep -qx old out && ls -A | not grep tfcc

// RUN: fails tfcc %s -emit-ast -o absent/out && grep "cannot write 'absent/out': No such file" error
// RUN: fails tfcc %s -emit-ast -o . && grep "cannot write '.': Is a directory" error
// RUN: fails tfcc %s -emit-ast >/dev/full && grep "cannot write to standard output: No space left" error
// RUN: fails tfcc long.tl -emit-ast | head -1 && test ! -s error

// A pipe is written in place.
// RUN: tfcc %s -emit-ast -o >(cat) | grep 'let a = 1'
let a = 1
