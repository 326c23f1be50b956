//! smallvec 0.6.9: growing a spilled vector to its own capacity frees its buffer (RUSTSEC-2019-0009)
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smallvec::SmallVec;
use std::hint::black_box;

#[derive(Arbitrary, Debug)]
enum Op {
    Push(u8),
    Pop,
    Extend(u8),
    Reserve(u16),
    Grow(u16),
    Read,
}

fuzz_target!(|ops: Vec<Op>| {
    let mut list = SmallVec::<[u8; 4]>::new();
    for op in ops {
        match op {
            Op::Push(value) => list.push(value),
            Op::Pop => drop(list.pop()),
            Op::Extend(count) => list.extend(0..count),
            Op::Reserve(more) => list.reserve(more.into()),
            Op::Grow(room) if usize::from(room) > list.len().max(4) => list.grow(room.into()),
            Op::Grow(_) => {}
            Op::Read => drop(black_box(list.to_vec())),
        }
    }
});
