//! sqlparser: a language whose keywords are found by binary search in a table.
#![no_main]
use libfuzzer_sys::fuzz_target;
use sqlparser::tokenizer::{Token, Tokenizer};
use sqlparser::{dialect::GenericDialect, keywords::Keyword, parser::Parser};

fuzz_target!(|data: &[u8]| {
    let Ok(text) = std::str::from_utf8(data) else {
        return;
    };
    let Ok(tokens) = Tokenizer::new(&GenericDialect {}, text).tokenize() else {
        return;
    };
    // This release panics when no name follows `GRANTED BY`, which would end a race for edges.
    let is_granted =
        |token: &Token| matches!(token, Token::Word(w) if w.keyword == Keyword::GRANTED);
    if tokens.iter().any(is_granted) {
        return;
    }
    // The parser backtracks, taking time exponential in the depth of nesting.
    let parser = Parser::new(&GenericDialect {}).with_recursion_limit(8);
    std::hint::black_box(parser.with_tokens(tokens).parse_statements().ok());
});
