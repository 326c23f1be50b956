//! minijinja: a language of templates, which is parsed, compiled and run.
#![no_main]
use libfuzzer_sys::fuzz_target;
use minijinja::{context, Environment};

/// Fuel does not bound the size of a value, and repeating a list millions of times takes seconds.
fn is_modest(text: &str) -> bool {
    let is_long_number = |word: &str| word.len() > 3 && word.as_bytes()[0].is_ascii_digit();
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    text.matches('*').count() < 2 && !words.any(is_long_number)
}

fuzz_target!(|text: &str| {
    if !is_modest(text) {
        return;
    }
    let mut environment = Environment::new();
    environment.set_fuel(Some(500));
    environment.set_recursion_limit(32);
    let values = context!(n => 3, x => 1.5, s => "a b", v => vec![2, 1, 3]);
    std::hint::black_box(environment.render_str(text, values).ok());
});
