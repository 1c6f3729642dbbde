#!/usr/bin/env bash
# check.sh CHECK SOURCE_DIR BUILD_DIR [CMAKE_ARGS...]: uses smfit as others get it, outside both trees.
set -euo pipefail
check=$1 source_dir=$2 build_dir=$3
shift 3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

without_packages=(-DCMAKE_DISABLE_FIND_PACKAGE_{fmt,tomlplusplus,nlohmann_json,CUDAToolkit,Threads}=ON)

build_consumer() {
  local name=$1
  shift
  cmake -S "$source_dir/tests/package/$name" -B "$name" --no-warn-unused-cli "$@"
  cmake --build "$name"
  "$name/consumer"
}

expect_answer() {
  "$1" query --gpu h100 --block 256 --regs 72 | grep "Occupancy 37.5%"
}

installed() {
  cmake --install "$build_dir" --prefix first-place >/dev/null
  mv first-place prefix
  if grep -rF -e "$source_dir" -e "$build_dir" prefix --include='*.cmake'; then
    echo "the installed package refers to the source or build tree" >&2
    exit 1
  fi
  expect_answer prefix/bin/smfit
  build_consumer core_only -DCMAKE_PREFIX_PATH="$work/prefix" "${without_packages[@]}"
  build_consumer library -DCMAKE_PREFIX_PATH="$work/prefix" "$@"
  [[ $* != *WITH_cuda=ON* ]] || build_consumer cuda_cxx17 -DCMAKE_PREFIX_PATH="$work/prefix"
}

fetched() {
  # A repository of the working tree, so that changes not yet committed are tested too.
  mkdir repository
  cp -r "$source_dir"/{CMakeLists.txt,cmake,lib} repository
  git -C repository init --quiet --initial-branch main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
    commit --quiet --message test
  # With no way to download, needing any other package fails.
  GIT_ALLOW_PROTOCOL=file build_consumer core_only -DSMFIT_URL="file://$work/repository" "${without_packages[@]}"
  build_consumer library -DSMFIT_URL="file://$work/repository" -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
}

# The argument says whether smfit::inspect was built.
pkg_config() {
  command -v pkg-config || exit 77
  cmake --install "$build_dir" --prefix first-place >/dev/null
  mv first-place prefix
  PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name smfit.pc)")
  export PKG_CONFIG_PATH
  expect_answer "$(pkg-config --variable=bindir smfit)/smfit"
  local package=smfit flags=(-std=c++17)
  [[ $1 != ON ]] || package=smfit-inspect flags=(-std=c++20 -DWITH_INSPECT)
  # shellcheck disable=SC2046
  "$CXX" "${flags[@]}" "$source_dir/tests/package/library/main.cpp" $(pkg-config --cflags --libs $package)
  ./a.out
}

packages() {
  cpack --config "$build_dir/CPackConfig.cmake" -B . -G TGZ
  tar -xzf smfit-*.tar.gz
  expect_answer smfit-*/bin/smfit
  if command -v dpkg-shlibdeps; then
    cpack --config "$build_dir/CPackConfig.cmake" -B . -G DEB
    dpkg-deb --field smfit_*.deb Depends | grep libstdc++
    dpkg-deb --extract smfit_*.deb root
    expect_answer root/usr/bin/smfit
  fi
}

# The arguments are compiler flags. What a CUDA project includes is held to C++17.
headers() {
  cmake --install "$build_dir" --prefix prefix >/dev/null
  local compiler header standard
  for compiler in g++ clang++; do
    command -v "$compiler" || exit 77
    while read -r header; do
      standard=c++20
      [[ ! $header =~ ^smfit/(core|cuda|smfit) ]] || standard=c++17
      echo "#include <$header>" |
        "$compiler" -std=$standard -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -fsyntax-only \
          -I prefix/include "$@" -x c++ -
    done < <(cd prefix/include && find smfit -name '*.hpp')
  done
}

completion() {
  # shellcheck source=/dev/null
  source <("$build_dir/bin/smfit" completion bash)
  offers() {
    COMP_WORDS=(smfit "$@") COMP_CWORD=$#
    _smfit
    echo "${COMPREPLY[*]}"
  }
  [[ $(offers que) == query ]]
  [[ $(offers query --gpu rtx-409) == *rtx-4090* ]]
  [[ $(offers sweep --over '') == "block regs smem" ]]
  [[ $(offers recommend --power) == --power-of-two ]]
  command -v zsh || exit 77
  "$build_dir/bin/smfit" completion zsh | zsh -n
}

"$check" "$@"
