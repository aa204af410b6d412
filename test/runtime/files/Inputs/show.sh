#!/bin/bash
# For each line `SHOW: TYPE PATH [CONTENTS]` of a test, prints the path and what show.tl makes of that file.
# CONTENTS, with backslash escapes, are written to the file first.
sed -n 's/^SHOW: //p' "$1" | while read -r type path contents; do
    [[ -z $contents ]] || printf %b "$contents" >"$path"
    printf '%s ' "$path"
    tfcc "$(dirname "$0")/show.tl" -interpret -- "$type" "$path"
    (($? <= 1)) || exit
done
