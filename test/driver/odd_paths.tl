// A path with spaces, quotes, a leading dash or a shell's syntax is only a name, to the linker and to a program too.
// In the debug information and in JSON it stays text.
// RUN: rm -rf %t && mkdir %t && cd %t && odd='-a "b" $(touch c); '\''d\' && mkdir "./$odd" && cp %s "./$odd/$odd.tl"
// RUN: export TMPDIR="%t/$odd" && tfcc "./$odd/$odd.tl" -g -o "$odd/$odd" -L "$odd" && "./$odd/$odd" "$odd/$odd.npy"
// RUN: tfcc "./$odd/$odd.tl" -c -o "$odd/$odd.o" && tfcc "./$odd/$odd.tl" -emit-dxil -o "$odd"
// RUN: ls -A | count 1 && ls -A "./$odd" | count 6

// RUN: llvm-dwarfdump "./$odd/$odd" | FileCheck %s
// CHECK: DW_AT_name ("{{.*}}-a \"b\" $(touch c); 'd\\.tl")
// RUN: tfcc "./$odd/$odd.tl" -emit-interface | \
// RUN:   %python -c 'import json, sys; assert json.load(sys.stdin)["exports"][0]["file"].endswith("/" + sys.argv[1])' "$odd.tl"
// RUN: %python -c 'import json, sys; assert json.load(sys.stdin)["functions"][0]["name"] == "θ"' <"./$odd/manifest.json"
export func θ(x: f32[n]) -> f32[n] { return x * 2 }

func main() { save(args()[0], θ(ones([2]))) }
