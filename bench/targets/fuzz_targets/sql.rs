//! sqlparser: a language whose keywords are found by binary search in a table.
#![no_main]
use libfuzzer_sys::fuzz_target;
use sqlparser::{dialect::GenericDialect, parser::Parser};

fuzz_target!(|data: &[u8]| {
    let Ok(text) = std::str::from_utf8(data) else {
        return;
    };
    // The parser backtracks, taking time exponential in the depth of nesting.
    let parser = Parser::new(&GenericDialect {}).with_recursion_limit(8);
    if let Ok(statements) = parser
        .try_with_sql(text)
        .and_then(|mut parser| parser.parse_statements())
    {
        std::hint::black_box(statements);
    }
});
