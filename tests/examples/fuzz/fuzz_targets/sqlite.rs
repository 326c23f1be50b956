//! Real SQLite behind a thin layer. The fault takes three steps: create, insert, select.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use rusqlite::Connection;

/// Tables of numbers.
struct Store {
    connection: Connection,
    tables: u32,
}

impl Store {
    fn create(&mut self) -> String {
        self.tables += 1;
        let table = format!("t{}", self.tables);
        self.execute(&format!("CREATE TABLE {table} (value INTEGER)"));
        table
    }

    /// The fault: -1 is taken for "no value".
    fn insert(&self, table: &str, value: i64) {
        self.execute(&format!("INSERT INTO {table} VALUES (NULLIF({value}, -1))"));
    }

    fn select(&self, table: &str) -> Vec<i64> {
        let query = format!("SELECT value FROM {table} WHERE value IS NOT NULL ORDER BY rowid");
        let mut statement = self.connection.prepare(&query).unwrap();
        let rows = statement.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    fn execute(&self, statement: &str) {
        self.connection.execute(statement, []).unwrap();
    }
}

fuzz_target!(|t: Timeline| {
    let mut store = Store { connection: Connection::open_in_memory().unwrap(), tables: 0 };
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
        t.step("drop").needs(&tables).run(|| {
            store.execute(&format!("DROP TABLE {}", tables.take().0));
        });
    });
});
