//! smallvec 1.6.0: `insert_many` writes past the end if there are more items than hinted (RUSTSEC-2021-0003)
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use smallvec::SmallVec;

#[derive(Arbitrary, Debug)]
enum Op {
    Push(u8),
    Truncate(u8),
    Shrink,
    InsertEven(u8, Vec<u8>),
}

fuzz_target!(|ops: Vec<Op>| {
    let mut list = SmallVec::<[u8; 8]>::new();
    for op in ops {
        match op {
            Op::Push(value) => list.push(value),
            Op::Truncate(len) => list.truncate(len.into()),
            Op::Shrink => list.shrink_to_fit(),
            Op::InsertEven(at, items) => {
                let even = items.into_iter().filter(|item| item % 2 == 0);
                list.insert_many(list.len().min(at.into()), even)
            }
        }
    }
});
