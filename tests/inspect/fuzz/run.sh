#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer under ASan and UBSan, starting from the fixtures. Needs Debian's
# clang-19 and libclang-rt-19-dev.
#   run.sh [SECONDS [binary|cubin|log|json|budget|ptx|report|recording]...]
# A finding is saved in build-fuzz/. Fix it, and add it to bad_input_test.cpp.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../../..")
build=$root/build-fuzz
fixtures=$root/tests/inspect/fixtures
seconds=${1:-300}
parsers=("${@:2}")
[[ ${#parsers[@]} -gt 0 ]] || parsers=(binary cubin log json budget ptx report recording)

cmake -S "$root" -B "$build" -G Ninja -DCMAKE_CXX_COMPILER="${CXX:-clang++-19}" \
  -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=20 \
  -DSMFIT_WITH_CUDA=OFF -DSMFIT_BUILD_FUZZERS=ON \
  -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
cmake --build "$build" --target smfit "${parsers[@]/#/fuzz_}"

for parser in "${parsers[@]}"; do
  corpus=$build/corpus/$parser
  mkdir -p "$corpus"
  case $parser in
    binary) cp "$fixtures"/built/*.{fatbin,o,a,so} "$corpus" ;;
    cubin) cp "$fixtures"/{built,triton}/*.cubin "$corpus" ;;
    log) cp "$fixtures"/logs/*.txt "$fixtures"/built/*.log "$corpus" ;;
    budget) cp "$fixtures/budget.toml" "$corpus" ;;
    ptx)
      cp "$fixtures"/built/*.ptx "$root"/tests/check/triton/*.ptx "$corpus"
      # With nvcc, also each of the checker's kernels, as a module of its own.
      for source in $(command -v nvcc >/dev/null && ls "$root"/tests/check/*.cu); do
        nvcc -arch=sm_90a -ptx "$source" -o - |
          awk -v stem="$corpus/${source##*/}" '/\.entry/ { file = stem (++n); printf "%s", head >file }
                                               { if (n) print >file; else head = head $0 "\n" }'
      done
      ;;
    report) cp "$fixtures"/reports/* "$fixtures"/h100/{summary.txt,res-usage.txt,trace.json.gz} "$corpus" ;;
    recording) cp "$fixtures/recording.json" "$corpus" ;;
    json)
      cp "$fixtures"/triton/*.json "$corpus"
      for input in triton built/attributes.cubin logs/ptxas-truncated.txt; do
        "$build/bin/smfit" inspect "$fixtures/$input" --json >"$corpus/${input##*/}.json"
      done
      ;;
  esac
  "$build/bin/fuzz_$parser" "$corpus" -max_total_time="$seconds" -timeout=60 \
    -artifact_prefix="$build/$parser-"
done
