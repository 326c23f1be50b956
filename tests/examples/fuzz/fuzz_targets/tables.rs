//! Tables in hash sets, which never fail. One step is never enabled, and one situation never occurs. With `ODDITY=order`
//! a branch depends on the order of a set.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::arbitrary::{self, Arbitrary, Unstructured};
use libfuzzer_sys::fuzz_target;
use std::collections::HashSet;

#[derive(Debug)]
#[allow(dead_code)]
struct Row {
    id: u16,
    name: String,
}

impl<'a> Arbitrary<'a> for Row {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self { id: input.arbitrary()?, name: input.arbitrary()? })
    }
}

fuzz_target!(|t: Timeline| {
    let (oddity, mut tables) = (std::env::var("ODDITY").unwrap_or_default(), t.pool("table"));
    let size = t.range("size", 1..10);
    t.run(|| {
        t.step("create").run(|| tables.put(HashSet::new()));
        t.step("insert").needs(&tables).run(|| {
            let (table, row) = (tables.write(), t.any::<Row>("row"));
            table.extend((0..size).map(|offset| row.id ^ offset));
            t.sometimes("a table is huge", table.len() > 1 << 20);
        });
        t.step("scan").needs(&tables).run(|| {
            let (table, order) = (tables.read(), t.pick("order", &["up", "down"]));
            let first = if oddity == "order" { table.iter().next() } else { table.iter().min() };
            if first.is_some_and(|it| it % 2 == 0) && oddity == "order" {
                println!("{order}");
            }
            t.chance("read fails", 0.1);
        });
        t.step("drop").needs(&tables).run(|| drop(tables.take()));
        t.step("vacuum").when(size > 10).run(|| {});
    });
});
