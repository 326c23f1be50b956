//! Real SQLite behind a thin layer.

use rusqlite::Connection;

/// Tables of numbers.
pub struct Store {
    connection: Connection,
    tables: u32,
}

impl Store {
    pub fn in_memory() -> Self {
        Self { connection: Connection::open_in_memory().unwrap(), tables: 0 }
    }

    pub fn create(&mut self) -> String {
        self.tables += 1;
        let table = format!("t{}", self.tables);
        self.execute(&format!("CREATE TABLE {table} (value INTEGER)"));
        table
    }

    /// The fault: -1 is taken for "no value".
    pub fn insert(&self, table: &str, value: i64) {
        self.execute(&format!("INSERT INTO {table} VALUES (NULLIF({value}, -1))"));
    }

    pub fn select(&self, table: &str) -> Vec<i64> {
        let query = format!("SELECT value FROM {table} WHERE value IS NOT NULL ORDER BY rowid");
        let mut statement = self.connection.prepare(&query).unwrap();
        let rows = statement.query_map([], |row| row.get(0)).unwrap();
        rows.map(Result::unwrap).collect()
    }

    pub fn drop_table(&self, table: &str) {
        self.execute(&format!("DROP TABLE {table}"));
    }

    fn execute(&self, statement: &str) {
        self.connection.execute(statement, []).unwrap();
    }
}
