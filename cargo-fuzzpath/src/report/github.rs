//! A command's result as a summary in Markdown, and as annotations for GitHub Actions.

use super::changes::{self, Findings, MOST_LISTED};
use super::output::Output;
use super::{input, inventory, place};
use crate::analyses::inventory::{Row, State};
use crate::base::units::counted;
use crate::base::{log, text, Outcome};
use crate::common::escape::harmless;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// GitHub refuses a summary of over 1 MiB.
const MOST_ROWS: usize = 100;
const MOST_REPORTS: usize = 20;
const SHOWN_BYTES: usize = 512;
const SHOWN_CHARACTERS: usize = 4000;

/// Text that Markdown shows as it is, on one line.
fn plain(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' => " ".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '!' | '#'
        | '@' => format!("\\{c}"),
        _ => c.to_string(),
    };
    harmless(text).chars().map(escape).collect()
}

/// A block of code. No text can end one that is indented.
fn block(text: &str) -> String {
    let text = harmless(&console::truncate_str(text, SHOWN_CHARACTERS, "…"));
    text.lines().map(|line| format!("    {line}\n")).collect()
}

/// The summary of a command that ended so, with its failures if it `sought` any.
pub fn summary(
    command: &str,
    outcome: Outcome,
    sought: Option<&[Row]>,
    findings: Option<&Findings>,
) -> String {
    let rows = sought.unwrap_or_default();
    let open = Vec::from_iter(rows.iter().filter(|row| row.counts()));
    let verdict = match (findings, open.len()) {
        (_, 0) if outcome != Outcome::Done => "It did not pass. The log says why.".to_owned(),
        (Some(findings), _) => findings.verdict(rows),
        (None, 0) => "No open failure.".to_owned(),
        (None, count) => counted(count as u64, "open failure") + ".",
    };
    let mut parts = vec![format!("## cargo fuzzpath {command}\n")];
    parts.extend(sought.map(|_| format!("**{}**\n", plain(&verdict))));
    let line = |cells: [String; 7]| format!("| {} |\n", cells.map(|it| plain(&it)).join(" | "));
    let shown = rows.iter().filter(|row| row.state() != State::Fixed).take(MOST_ROWS);
    let table = String::from_iter(shown.map(inventory::cells).map(line));
    if !table.is_empty() {
        parts
            .push(line(inventory::HEADINGS.map(String::from)) + &"|---".repeat(7) + "|\n" + &table);
    }
    for specimen in open.iter().take(MOST_REPORTS).map(|row| row.smallest()) {
        let Some(failure) = &specimen.failure else { continue };
        let command =
            specimen.file.as_ref().map(|file| specimen.way.invocation().command("run", file));
        let value = format!("Input: {}", input::value(&failure.input, SHOWN_BYTES));
        parts.push(format!("### {}\n", plain(&place::headline(specimen.way.target, failure))));
        parts.push(
            [failure.message.clone(), value]
                .into_iter()
                .chain(command)
                .map(|it| block(&it))
                .collect(),
        );
    }
    if let Some(findings) = findings {
        parts.push(plain(&findings.coverage()) + "\n");
        if let Some(reach) = &findings.reach {
            let missed = reach
                .missed
                .iter()
                .map(|(file, lines)| changes::stretch(file, lines) + ": no input reached it");
            let outside = reach.outside.iter().map(|file| text::path(file) + ": part of no target");
            parts.push(
                missed
                    .chain(outside)
                    .take(MOST_LISTED)
                    .map(|it| format!("- {}\n", plain(&it)))
                    .collect(),
            );
        }
    }
    parts.join("\n") + "\n"
}

/// The command that has GitHub obey others again. No target can guess it.
static RESUME: LazyLock<String> =
    LazyLock::new(|| format!("fuzzpath-{:x}", RandomState::new().hash_one(())));

/// Keeps what a target prints from passing for a command, until [`annotate`].
pub fn suspend_commands(out: Output) {
    emit(out, format!("::stop-commands::{}", *RESUME));
}

/// Prints the commands that have GitHub mark the failures that count, and the changed lines that no input reached.
pub fn annotate(out: Output, rows: &[Row], findings: Option<&Findings>) {
    emit(out, format!("::{}::", *RESUME));
    let root = std::env::var_os("GITHUB_WORKSPACE")
        .map(PathBuf::from)
        .or(findings.map(|it| it.revision.root().into()));
    let root = root
        .or(std::env::current_dir().ok())
        .and_then(|it| it.canonicalize().ok())
        .unwrap_or_default();
    let in_root = |file: &Path| Some(file.strip_prefix(&root).ok()?.to_string_lossy().into_owned());
    for specimen in rows.iter().filter(|row| row.counts()).map(Row::smallest) {
        let (Some(failure), target) = (&specimen.failure, specimen.way.target) else { continue };
        // A failure in a dependency is marked where the user's code calls that.
        let mut places = failure.location.iter().chain(&failure.frames);
        let place = places.find_map(|at| {
            Some((in_root(&target.project.source_file(at.file.as_ref()))?, at.line))
        });
        let mut properties = Vec::from_iter(
            place.into_iter().flat_map(|(file, line)| [("file", file), ("line", line.to_string())]),
        );
        properties
            .push(("title", format!("Fuzzing {}: {}", target.label(), failure.kind().name())));
        let message =
            format!("{}\nInput: {}", failure.message, input::value(&failure.input, SHOWN_BYTES));
        print(out, "error", &properties, &message);
    }
    let missed = findings.iter().flat_map(|it| &it.reach).flat_map(|it| &it.missed);
    for (file, lines) in
        missed.filter_map(|(file, lines)| Some((in_root(file)?, lines))).take(MOST_LISTED)
    {
        let [first, last] = [lines[0], lines[lines.len() - 1]].map(|it| it.to_string());
        let properties = [
            ("file", file),
            ("line", first),
            ("endLine", last),
            ("title", "Not fuzzed".to_owned()),
        ];
        print(out, "warning", &properties, "No input reached this changed code.");
    }
}

fn print(out: Output, level: &str, properties: &[(&str, String)], message: &str) {
    let data = |text: &str| {
        harmless(&console::truncate_str(text, SHOWN_CHARACTERS, "…"))
            .replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let line = format!(
        "::{level} {}::{}",
        Vec::from_iter(properties.iter().map(property)).join(","),
        data(message)
    );
    emit(out, line);
}

fn emit(out: Output, line: String) {
    match out {
        Output::Text => out.line(line),
        // GitHub reads both streams.
        Output::Json => log::note(line),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_becomes_markup() {
        assert_eq!(super::plain("a|b\n<img> [x](y) `z`"), r"a\|b \<img\> \[x\](y) \`z\`");
        assert_eq!(super::block("```\n# x"), "    ```\n    # x\n");
    }
}
