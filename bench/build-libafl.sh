#!/bin/sh
# Builds LibAFL's stand-in for libFuzzer as OUT/libFuzzer.a, for `race --libafl`.
#
# Needs a nightly toolchain, a C++ compiler, libclang, and on PATH an llvm-nm and
# llvm-objcopy at least as new as nightly's LLVM.
set -eu
[ $# -eq 1 ] || { echo "usage: $0 OUT" >&2; exit 2; }

mkdir -p "$1/build/src"
cd "$1/build"
: >src/lib.rs
cat >Cargo.toml <<'TOML'
[package]
name = "libafl-peer"
version = "0.0.0"
edition = "2021"

[workspace]

[dependencies]
libafl_libfuzzer = "=0.16.1"
TOML

# The crate's build script compiles the library, in release mode whatever our profile.
# Debug information would only slow that build and every later link.
CARGO_PROFILE_RELEASE_DEBUG=false cargo +nightly check --target-dir target

cp "$(find target -name libFuzzer.a | head -n 1)" ../libFuzzer.a
cd ..

echo "$PWD/libFuzzer.a"
