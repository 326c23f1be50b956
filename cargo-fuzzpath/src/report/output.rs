//! Standard output, in the form that the user asked for.

use crate::base::log;
use crate::common::escape::{harmless, is_harmful};
use crate::launch::Stdout;
use console::style;
use serde_json::{json, Value};
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

/// Why a result could not be printed. The process has one standard output, so no value owns this.
static REFUSAL: OnceLock<io::Error> = OnceLock::new();

/// The form of a command's results. A report gives both, and this prints one.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Text,
    /// One object a line.
    Json,
}

impl Output {
    /// Prints a line of the result as text.
    pub fn line(self, line: impl std::fmt::Display) {
        if self == Self::Text {
            print(line);
        }
    }

    /// Prints the object `fields`, with a `type` that says what it is.
    pub fn object(self, kind: &str, mut fields: Value) {
        if self == Self::Json {
            fields["type"] = json!(kind);
            print(harmless_json(&fields.to_string()));
        }
    }

    /// Prints an error's causes on one line. The later lines of each, which say what to do, follow.
    pub fn error(self, error: &anyhow::Error) {
        let messages: Vec<String> =
            error.chain().map(|cause| harmless(cause.to_string().trim_end())).collect();
        let (causes, steps): (Vec<&str>, Vec<&str>) =
            messages.iter().map(|text| text.split_once('\n').unwrap_or((text, ""))).unzip();
        log::note(format_args!(
            "{}: {}",
            style("error").red().bold().for_stderr(),
            causes.join(": ")
        ));
        steps
            .iter()
            .rev()
            .flat_map(|step| step.lines())
            .for_each(|line| log::note(format_args!("  {line}")));
        let help: Vec<&str> = steps.into_iter().rev().filter(|step| !step.is_empty()).collect();
        self.object("error", json!({"message": causes.join(": "), "help": help.join("\n")}));
    }

    /// Gives an error if any result could not be printed.
    pub fn finish() -> anyhow::Result<()> {
        REFUSAL.get().map_or(Ok(()), |cause| {
            anyhow::bail!("cannot write to standard output: {cause}\nCheck the free space where it leads, and run this command again.")
        })
    }

    /// Where a target may print beside these results.
    pub fn for_target(self) -> Stdout {
        match self {
            Self::Text => Stdout::Inherit,
            Self::Json => Stdout::ToStderr,
        }
    }
}

/// A reader that has left, as `head` does, is no error.
fn print(line: impl std::fmt::Display) {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => _ = REFUSAL.set(error),
        _ => {}
    }
}

/// JSON allows some harmful characters unescaped.
fn harmless_json(json: &str) -> String {
    let escape = |c: char| match is_harmful(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    json.chars().map(escape).collect()
}
