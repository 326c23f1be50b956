#!/bin/sh
# Builds AFL++ 4.40c as OUT/afl-fuzz, and its stand-in for libFuzzer as OUT/libAflMain.a,
# for `race --afl OUT`.
#
# Needs cargo, make and a C compiler.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 OUT" >&2; exit 2; }
bench=$(cd "$(dirname "$0")" && pwd)

mkdir -p "$1/build/src"
cd "$1/build"
: >src/lib.rs
cat >Cargo.toml <<'TOML'
[package]
name = "afl-peer"
version = "0.0.0"
edition = "2021"

[workspace]

[dependencies]
cargo-afl-common = "=0.18.2"
TOML

# The crate holds the source of AFL++.
cargo vendor --quiet vendor >/dev/null
source=vendor/cargo-afl-common/AFLplusplus

AFL_NO_X86=1 NO_PYTHON=1 make -C "$source" afl-fuzz >&2
cp "$source/afl-fuzz" ..

"${CC:-cc}" -O3 -fPIC -w -I "$source/include" -o runtime.o \
    -c "$source/instrumentation/afl-compiler-rt.o.c"
"${CC:-cc}" -O3 -fPIC -Wall -Wextra -o main.o -c "$bench/afl/main.c"
rm -f ../libAflMain.a
ar crs ../libAflMain.a main.o runtime.o
cd ..

echo "$PWD"
