//! roaring: a typed sequence of operations on two compressed bitmaps.
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use roaring::RoaringBitmap;
use std::hint::black_box;

/// A member of one of the first four containers, so that operations meet.
#[derive(Arbitrary, Debug, Clone, Copy)]
struct Member {
    container: u8,
    low: u16,
}

impl Member {
    fn value(self) -> u32 {
        u32::from(self.container % 4) << 16 | u32::from(self.low)
    }

    fn range(self, length: u16) -> std::ops::Range<u32> {
        self.value()..self.value() + u32::from(length)
    }
}

#[derive(Arbitrary, Debug)]
enum Operation {
    Insert(Member),
    Remove(Member),
    Push(Member),
    Extend(Vec<Member>),
    InsertRange(Member, u16),
    RemoveRange(Member, u16),
    RemoveSmallest(u16),
    RemoveBiggest(u16),
    Swap,
    Union,
    Intersect,
    Subtract,
    Toggle,
    Compare,
    Query(Member, u16),
    Walk { front: u8, back: u8 },
    Reload,
}

fn apply(operation: Operation, a: &mut RoaringBitmap, b: &mut RoaringBitmap) {
    match operation {
        Operation::Insert(member) => _ = a.insert(member.value()),
        Operation::Remove(member) => _ = a.remove(member.value()),
        Operation::Push(member) => _ = a.push(member.value()),
        Operation::Extend(members) => a.extend(members.into_iter().map(Member::value)),
        Operation::InsertRange(start, length) => _ = a.insert_range(start.range(length)),
        Operation::RemoveRange(start, length) => _ = a.remove_range(start.range(length)),
        Operation::RemoveSmallest(count) => a.remove_smallest(count.into()),
        Operation::RemoveBiggest(count) => a.remove_biggest(count.into()),
        Operation::Swap => std::mem::swap(a, b),
        Operation::Union => *a |= &*b,
        Operation::Intersect => *a &= &*b,
        Operation::Subtract => *a -= &*b,
        Operation::Toggle => *a ^= &*b,
        Operation::Compare => {
            black_box((a.is_subset(b), a.is_disjoint(b), a.intersection_len(b)));
        }
        Operation::Query(member, n) => {
            black_box((a.rank(member.value()), a.select(n.into())));
            black_box((a.contains_range(member.range(n)), a.min(), a.max()));
        }
        Operation::Walk { front, back } => {
            black_box((a.iter().nth(front.into()), a.iter().nth_back(back.into())));
        }
        Operation::Reload => {
            let mut bytes = Vec::new();
            a.serialize_into(&mut bytes).unwrap();
            black_box(RoaringBitmap::deserialize_from(&bytes[..]).ok());
        }
    }
}

fuzz_target!(|operations: Vec<Operation>| {
    let (mut a, mut b) = (RoaringBitmap::new(), RoaringBitmap::new());
    for operation in operations.into_iter().take(64) {
        apply(operation, &mut a, &mut b);
    }
});
