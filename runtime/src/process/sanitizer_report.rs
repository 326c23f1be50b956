//! Reads what a sanitizer printed. Its own names for frames need a tool that may be missing, so
//! only their addresses are used.

use std::fmt::Write;

/// How many of the user's frames are shown for each stack.
const SHOWN_FRAMES: usize = 8;

/// A sanitizer's report, or nothing.
#[derive(Clone, Copy)]
pub struct Report<'a>(pub &'a str);

impl Report<'_> {
    /// The sanitizer and the fault, such as `ThreadSanitizer: data race`, without any values.
    pub fn verdict(&self) -> String {
        let is_name = |word: &&str| {
            *word != "in" && word.bytes().all(|c| c.is_ascii_alphabetic() || b"-:".contains(&c))
        };
        // A long report is cut before its summary.
        let line = self.after("SUMMARY: ").or(self.after("ERROR: ")).or(self.after("WARNING: "));
        let words = line.unwrap_or("a sanitizer stopped the target").split(' ');
        words.take_while(|&word| word != "on").take_while(is_name).collect::<Vec<_>>().join(" ")
    }

    /// How much leaked, in the sanitizer's words.
    pub fn leaked(&self) -> String {
        let amount = self.after("SUMMARY: ").and_then(|line| line.split_once(": "));
        amount.map_or("memory leaked", |(_, amount)| amount.trim_end_matches('.')).to_owned()
    }

    /// Whether it says that the search for leaks could not be made.
    pub fn is_leak_check_broken(&self) -> bool {
        self.0.contains("LeakSanitizer has encountered a fatal error")
    }

    fn after(&self, label: &str) -> Option<&str> {
        self.0.split_once(label)?.1.lines().next()
    }

    /// The return addresses of each stack in it, innermost first.
    pub fn stacks(&self) -> Vec<Vec<usize>> {
        let lines: Vec<Option<usize>> = self.0.lines().map(address).collect();
        let stacks = lines.split(Option::is_none).filter(|stack| !stack.is_empty());
        stacks.map(|stack| stack.iter().flatten().copied().collect()).collect()
    }

    /// What the target printed before this report, then the report with the frames that `name` gives
    /// for each address.
    pub fn readable_after(&self, output: &str, name: &dyn Fn(usize) -> Vec<String>) -> String {
        let Some(first) = self.0.lines().find(|line| is_prose(line)) else {
            return output.to_owned();
        };
        let before = match output.split_once(first) {
            Some((before, _)) => before,
            // The report is so long that only its end is there.
            None if output.contains("\nSUMMARY: ") => "",
            None => output,
        };
        let mut out = before.trim_end_matches(['=', '\n']).to_owned();
        out += if out.is_empty() { "" } else { "\n" };
        let mut shown = 0;
        for line in self.0.lines().take_while(|line| !line.starts_with("SUMMARY: ")) {
            if let Some(address) = address(line) {
                for frame in name(address).iter().take(SHOWN_FRAMES - shown) {
                    shown += 1;
                    let _ = writeln!(out, "    {frame}");
                }
            } else if is_prose(line) {
                shown = 0;
                let _ = writeln!(out, "{}", without_process_id(line).trim());
            }
        }
        out
    }
}

fn is_prose(line: &str) -> bool {
    line.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn without_process_id(line: &str) -> &str {
    line.strip_prefix("==").and_then(|rest| rest.split_once("==")).map_or(line, |(_, rest)| rest)
}

/// The return address in a line such as `#3 0x55d1 in f`. Sanitizers print the one before it.
fn address(line: &str) -> Option<usize> {
    let word = line.trim_start().strip_prefix('#')?.split_whitespace().nth(1)?;
    usize::from_str_radix(word.strip_prefix("0x")?, 16).ok()?.checked_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_has_no_values_whether_or_not_the_report_is_whole() {
        for (text, verdict) in [
            ("SUMMARY: ThreadSanitizer: data race (/a+0x1)", "ThreadSanitizer: data race"),
            ("SUMMARY: AddressSanitizer: SEGV src/a.rs:1 in f", "AddressSanitizer: SEGV"),
            ("==1==ERROR: AddressSanitizer: bad-free on address 0x1", "AddressSanitizer: bad-free"),
            ("", "a sanitizer stopped the target"),
        ] {
            assert_eq!(Report(text).verdict(), verdict);
        }
    }

    #[test]
    fn the_raw_report_is_left_out_even_if_its_start_was_cut_off() {
        let raw = "==1==ERROR: bad\n  #0 0xf  (a+0x1)\nSUMMARY: bad\n";
        let readable = |output| Report(raw).readable_after(output, &|_| vec!["f".to_owned()]);
        let whole = format!("own\n{raw}");
        assert_eq!(readable(&whole), "own\nERROR: bad\n    f\n");
        assert_eq!(readable(&raw[9..]), "ERROR: bad\n    f\n");
        assert_eq!(readable("own\n"), readable(&whole));
    }

    #[test]
    fn stacks_are_told_apart() {
        let report = Report("Write:\n  #0 0xf  (a+0x1)\n  #1 0x1f in f\n\nRead:\n  #0 0x2f\n");
        assert_eq!(report.stacks(), [vec![0x10, 0x20], vec![0x30]]);
    }
}
