//! Real SQLite behind a thin layer. The fault takes three steps: create, insert, select.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use systems::sqlite::Store;

fuzz_target!(|t: Timeline| {
    let mut store = Store::in_memory();
    // Each table's name, and the rows that it should hold.
    let mut tables = t.pool::<(String, Vec<i64>)>("table");
    t.run(|| {
        t.step("create").weight(2).run(|| tables.put((store.create(), Vec::new())));
        t.step("insert").weight(8).needs(&tables).run(|| {
            let ((table, rows), value) = (tables.write(), t.range("value", -100..=100));
            store.insert(table, value);
            rows.push(value);
        });
        t.step("select").weight(4).needs(&tables).run(|| {
            let (table, rows) = tables.read();
            assert_eq!(store.select(table), *rows, "a row was lost");
        });
        t.step("drop").needs(&tables).run(|| store.drop_table(&tables.take().0));
    });
});
