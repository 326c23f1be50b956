//! The harness's own knowledge of how timelines are stored and written, and the first lines of a text.

#[allow(dead_code, reason = "the harness uses the rest")]
#[path = "../../embedded/harness/format.rs"]
pub mod format;
#[path = "../../embedded/harness/text/tokens.rs"]
pub mod tokens;

use super::disk;
use format::TEXT_HEADER;

/// How the line starts by which a kept text has its records, whatever else is edited.
const RECORDS: &str = "// records: ";

/// The name of the records of an input: its hash, unless it is a text that names another.
pub fn record_name(input: &[u8]) -> String {
    let text = str::from_utf8(input).ok().filter(|_| format::is_text(input));
    let named = text
        .and_then(|text| text.lines().find_map(|line| Some(line.strip_prefix(RECORDS)?.trim())));
    named
        .filter(|it| it.len() == 40 && it.bytes().all(|it| it.is_ascii_hexdigit()))
        .map_or_else(|| disk::sha1(input), String::from)
}

/// A text with the first lines of one that is kept. It keeps the name of its records, if it `is_kept` already.
pub fn to_keep(text: &str, is_kept: bool) -> String {
    let text = &text.replace("\r\n", "\n");
    let lines = text
        .split(['\r', '\n'])
        .filter(|line| line.trim() != TEXT_HEADER && !line.starts_with(RECORDS));
    let body = Vec::from_iter(lines).join("\n").trim().to_owned() + "\n";
    let name = if is_kept { record_name(text.as_bytes()) } else { disk::sha1(body.as_bytes()) };
    format!("{TEXT_HEADER}\n{RECORDS}{name}\n{body}")
}

/// Some steps as a numbered program.
pub fn listing(steps: &[String]) -> Vec<String> {
    let width = steps.len().to_string().len();
    steps.iter().zip(1..).map(|(step, number)| format!("{number:>width$}. {step}")).collect()
}

/// The same as a text that is an input.
pub fn text(steps: &[String]) -> String {
    let lines = if steps.is_empty() { vec!["// (no steps)".to_owned()] } else { listing(steps) };
    format!("{TEXT_HEADER}\n{}\n", lines.join("\n"))
}
