//! toodee 0.5.0: removing a column copies past the end of the grid (RUSTSEC-2025-0062)
#![no_main]
use libfuzzer_sys::arbitrary::{self, Arbitrary};
use libfuzzer_sys::fuzz_target;
use toodee::{TooDee, TooDeeOps};

#[derive(Arbitrary, Debug)]
enum Op {
    PushRow(u8),
    PushColumn(u8),
    RemoveRow(u8),
    RemoveColumn(u8),
    Shrink,
}

fuzz_target!(|ops: Vec<Op>| {
    let mut grid = TooDee::<u8>::with_capacity(1000);
    grid.push_row([1, 2]);
    for op in ops {
        let (columns, rows) = grid.size();
        match op {
            Op::PushRow(value) => grid.push_row(vec![value; columns]),
            Op::PushColumn(value) => grid.push_col(vec![value; rows]),
            Op::RemoveRow(at) if rows > 1 => drop(grid.remove_row(usize::from(at) % rows)),
            Op::RemoveColumn(at) if columns > 1 => drop(grid.remove_col(usize::from(at) % columns)),
            Op::Shrink => grid.shrink_to_fit(),
            _ => {}
        }
    }
});
