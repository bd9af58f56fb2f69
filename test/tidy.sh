#!/bin/bash
# tidy.sh FILE FLAG...
# Runs clang-tidy, unless it has already passed this very input: the same program, checks and flags,
# and the same bytes in the file and in every header. Its analyzer takes seconds for a file.
set -euo pipefail
file=$1
shift
passed=${XDG_CACHE_HOME:-$HOME/.cache}/hwtop/tidy

fingerprint() {
    printf '%s\n' "$@" &&
        stat --dereference --format '%s %Y' "$(command -v clang-tidy)" &&
        "${CC:-cc}" -M -MT '' "$@" "$file" | tr -d ':\134' | xargs sha256sum .clang-tidy "$0"
}

key=$(fingerprint "$@" | sha256sum | cut -d ' ' -f 1)
[ -e "$passed/$key" ] || clang-tidy --quiet "$file" -- "$@" -fno-caret-diagnostics
mkdir -p "$passed"
touch "$passed/$key"
