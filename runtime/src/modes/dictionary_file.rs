//! Reads dictionaries in the syntax of libFuzzer and AFL++.

use crate::base::Result;
use std::io::Read;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// The words of a dictionary file.
pub fn read(path: &Path) -> Result<Vec<Vec<u8>>> {
    let name = path.display();
    let mut text = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut text))
        .map_err(|error| format!("cannot read the dictionary {name}: {error}\nCheck its path."))?;
    if text.len() as u64 > MAX_FILE_BYTES {
        return Err(format!(
            "the dictionary {name} is over the limit of {} MiB\nKeep fewer words.",
            MAX_FILE_BYTES >> 20
        ));
    }
    parse(&text).map_err(|(line, problem)| {
        format!("{name}:{line}: {problem}\nWrite one word a line, in UTF-8, as \"word\" or name=\"word\", with \\\\, \\\" and \\xHH as escapes.")
    })
}

/// The words, or the number of a bad line and what is wrong with it.
pub fn parse(text: &[u8]) -> std::result::Result<Vec<Vec<u8>>, (usize, &'static str)> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let separator = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let mut words = Vec::new();
    for (index, line) in text.split(|&byte| byte == separator).map(<[u8]>::trim_ascii).enumerate() {
        if !line.is_empty() && !line.starts_with(b"#") {
            words.push(parse_line(line).map_err(|problem| (index + 1, problem))?);
        }
    }
    words.retain(|word| !word.is_empty());
    Ok(words)
}

fn parse_line(line: &[u8]) -> std::result::Result<Vec<u8>, &'static str> {
    let open =
        line.iter().position(|&byte| byte == b'"').ok_or("the word is not in double quotes")?;
    let mut rest = &line[open + 1..];
    let mut word = Vec::new();
    let digit =
        |byte: &u8| char::from(*byte).to_digit(16).ok_or("\\x needs two hexadecimal digits");
    loop {
        let (byte, after) = match rest {
            [] => return Err("the closing quote is missing"),
            // As under libFuzzer, a quote within the word need not be escaped.
            [b'"', after @ ..] if is_line_end(after) => return Ok(word),
            [b'\\', byte @ (b'\\' | b'"'), after @ ..] => (*byte, after),
            [b'\\', b'x', high, low, after @ ..] => {
                ((digit(high)? * 16 + digit(low)?) as u8, after)
            }
            [b'\\', ..] => return Err("unknown escape"),
            [byte, after @ ..] => (*byte, after),
        };
        word.push(byte);
        rest = after;
    }
}

fn is_line_end(rest: &[u8]) -> bool {
    rest.is_empty() || rest.trim_ascii_start().starts_with(b"#") && !rest.ends_with(b"\"")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn the_forms_that_people_write_are_read() {
        let text = "\u{feff}# words\r\n\r\n  \"if\"\r\nname=\"a\\x00\\\"\\\\\"\r\n\tlevel@1 = \"é\" # why\r\n\"\"#\"";
        assert_eq!(
            parse(text.as_bytes()).unwrap(),
            [&b"if"[..], b"a\0\"\\", "é".as_bytes(), b"\"#"]
        );
    }

    #[test]
    fn a_bad_line_is_named_by_number() {
        for bad in ["word", "\"open", "\"\\q\"", "\"\\xg0\"", "\"a\\\""] {
            assert_eq!(parse(format!("\"fine\"\n\n{bad}\n").as_bytes()).unwrap_err().0, 3, "{bad}");
        }
    }

    #[test]
    fn any_word_survives_being_written_and_read() {
        let mut rng = Rng::new(1);
        for _ in 0..2000 {
            let word: Vec<u8> = (0..=rng.below(9)).map(|_| rng.byte()).collect();
            let escaped: String = word
                .iter()
                .map(|&byte| match byte {
                    b'"' | b'\\' => format!("\\{}", char::from(byte)),
                    b' '..=b'~' => char::from(byte).into(),
                    _ => format!("\\x{byte:02X}"),
                })
                .collect();
            assert_eq!(parse(format!("w=\"{escaped}\"").as_bytes()).unwrap(), [word]);
        }
    }
}
