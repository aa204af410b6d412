// A warning lets the program run, -w hides it, and -Werror stops the program.
// RUN: tfcc %s -interpret 2>&1 | FileCheck %s --check-prefixes=WARNS,RUNS
// RUN: tfcc %s -interpret -w 2>&1 | FileCheck %s --check-prefix=RUNS --implicit-check-not=warning:
// RUN: not tfcc %s -interpret -Werror 2>&1 | FileCheck %s --check-prefix=STOPS --implicit-check-not=finished
func main() {
  // WARNS: warnings.tl:[[#@LINE+2]]:7: warning:
  // STOPS: warnings.tl:[[#@LINE+1]]:7: error:
  let unused = 1
  // RUNS: finished
  print("finished")
}
