//! Text as lines: their ends, and two sets of edits to them.

use similar::{capture_diff_slices, Algorithm, DiffTag};
use std::ops::Range;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A text without a byte order mark, and with plain line ends.
pub fn plain(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

/// `new` as the editor of `old` would save it. A line that stays keeps its end, and the others get
/// the commoner one.
pub fn styled_like(old: &str, new: &str) -> String {
    let mark = if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let (old, new) = (old.trim_start_matches(BYTE_ORDER_MARK), plain(new));
    let is_windows = 2 * old.matches("\r\n").count() > old.matches('\n').count();
    let (styled, old) = (split(old), plain(old));
    let (old, new, mut result) = (split(&old), split(&new), mark.to_owned());
    for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
        result += &match step.tag() {
            DiffTag::Equal => styled[step.old_range()].concat(),
            _ if is_windows => new[step.new_range()].concat().replace('\n', "\r\n"),
            _ => new[step.new_range()].concat(),
        };
    }
    result
}

/// `base` with both the user's edits and ours. If they change the same words, the error is the
/// result with conflict markers.
///
/// diff3 would also refuse edits that are only next to each other, as a comment or an added call is.
pub fn merge(base: &str, theirs: &str, ours: &str) -> Result<String, String> {
    merge_pieces([base, theirs, ours], split)
}

fn merge_pieces(
    [base, theirs, ours]: [&str; 3],
    cut: fn(&str) -> Vec<&str>,
) -> Result<String, String> {
    let base = cut(base);
    let mut edits = [edits(&base, &cut(ours), false), edits(&base, &cut(theirs), true)].concat();
    // Ours go first, so that an attribute or a comment stays with the line below it.
    edits.sort_by_key(|edit| (edit.lines.start, !edit.lines.is_empty(), edit.is_theirs));
    let (mut merged, mut done, mut is_clean, mut rest) = (String::new(), 0, true, &edits[..]);
    while let [first, others @ ..] = rest {
        let mut span = first.lines.clone();
        let overlaps = |edit: &&Edit| {
            let overlaps = edit.lines.start < span.end;
            span.end = if overlaps { span.end.max(edit.lines.end) } else { span.end };
            overlaps
        };
        let group;
        (group, rest) = rest.split_at(1 + others.iter().take_while(overlaps).count());
        merged.extend(base[done..span.start].iter().copied());
        let side = |is_theirs| applied(&base, span.clone(), group, is_theirs);
        let own = || group.iter().filter(|edit| edit.is_theirs);
        if group.iter().all(|edit| edit.is_theirs) || side(true) == side(false) {
            merged += &side(true);
        } else if own().all(Edit::only_adds_comments) {
            merged.extend(own().map(|edit| edit.text.as_str()).chain([side(false).as_str()]));
        } else if let Some(line) = merge_words(&base[span.clone()], &side(true), &side(false)) {
            merged += &line;
        } else {
            is_clean = false;
            merged +=
                &format!("<<<<<<< yours\n{}=======\n{}>>>>>>> new\n", side(true), side(false));
        }
        done = span.end;
    }
    merged.extend(base[done..].iter().copied());
    if is_clean {
        Ok(merged)
    } else {
        Err(merged)
    }
}

/// Both sides may change one line, each in other words.
fn merge_words(base: &[&str], theirs: &str, ours: &str) -> Option<String> {
    let [line] = base else { return None };
    let versions = Some([*line, theirs, ours]).filter(|_| words(line).len() > 1)?;
    merge_pieces(versions, words).ok()
}

fn words(text: &str) -> Vec<&str> {
    text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

/// Some lines of the base, and what one side has in their place.
#[derive(Clone)]
struct Edit {
    lines: Range<usize>,
    text: String,
    is_theirs: bool,
}

impl Edit {
    fn only_adds_comments(&self) -> bool {
        let is_comment = |line: &str| line.is_empty() || line.starts_with("//");
        self.lines.is_empty() && self.text.lines().map(str::trim).all(is_comment)
    }
}

fn split(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn edits(base: &[&str], edited: &[&str], is_theirs: bool) -> Vec<Edit> {
    let [old, new] = [base, edited].map(|all| Vec::from_iter(all.iter().map(|it| it.trim_end())));
    let (mut edits, mut at) = (Vec::new(), 0);
    for step in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let lines = at..at + step.old_range().len();
        at = lines.end;
        if step.tag() != DiffTag::Equal {
            edits.push(Edit { lines, text: edited[step.new_range()].concat(), is_theirs });
        }
    }
    edits
}

/// A span of the base as one side has it.
fn applied(base: &[&str], span: Range<usize>, edits: &[Edit], is_theirs: bool) -> String {
    let (mut text, mut done) = (String::new(), span.start);
    for edit in edits.iter().filter(|edit| edit.is_theirs == is_theirs) {
        text += &(base[done..edit.lines.start].concat() + &edit.text);
        done = edit.lines.end;
    }
    text + &base[done..span.end].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_lines_keep_their_ends_and_new_ones_get_the_commoner() {
        let old = "\u{feff}a\r\nb\nc\r\n";
        assert_eq!(styled_like(old, "a\nb\nx\nc\ny\n"), "\u{feff}a\r\nb\nx\r\nc\r\ny\r\n");
        assert_eq!(styled_like("a\n", "a\nb\n"), "a\nb\n");
    }

    #[test]
    fn edits_merge_unless_they_overlap() {
        let (base, ours) = ("a\nb\nc\nd\n", "a\nB\nC\nd\n");
        for (theirs, merged) in [
            ("A\nb\nc\nd\n", "A\nB\nC\nd\n"),
            ("a\nx\nb\nc\ny\nd\n", "a\nx\nB\nC\ny\nd\n"),
            ("a\nb\n// why\nc\nd\n", "a\n// why\nB\nC\nd\n"),
            (ours, ours),
        ] {
            assert_eq!(merge(base, theirs, ours).unwrap(), merged);
        }
        let marked = "a\n<<<<<<< yours\nb\nx\n=======\nB\nC\n>>>>>>> new\nd\n";
        assert_eq!(merge(base, "a\nb\nx\nd\n", ours).unwrap_err(), marked);
    }
}
