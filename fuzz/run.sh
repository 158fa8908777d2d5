#!/usr/bin/env bash
# fuzz/run.sh BUILD_FOLDER NAME [LIBFUZZER OPTION...], in the project's root: runs NAME_fuzz. It starts from the files in
# fuzz/seeds/NAME, from what `fuzz/seeds/NAME.sh FOLDER BUILD_FOLDER` writes, and from its earlier runs.
# An input that fails stays in BUILD_FOLDER/found/.
set -euo pipefail
build=$1 name=$2
corpus=$build/corpus/$name
mkdir -p "$corpus" "$build/found"
if [[ -d fuzz/seeds/$name ]]; then cp "fuzz/seeds/$name"/* "$corpus"; fi
if [[ -f fuzz/seeds/$name.sh ]]; then bash "fuzz/seeds/$name.sh" "$corpus" "$build"; fi
if ! "$build/${name}_fuzz" -timeout=120 -artifact_prefix="$build/found/$name-" "${@:3}" "$corpus" >"$build/$name.log" 2>&1; then
  tail -n 60 "$build/$name.log"
  echo "$name: FAILED; see $build/$name.log" >&2
  exit 1
fi
echo "$name: $(tail -n 1 "$build/$name.log")"
