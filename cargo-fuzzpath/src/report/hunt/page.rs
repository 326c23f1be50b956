//! A hunt as a web page.

use super::words;
use crate::analyses::coverage::File;
use crate::analyses::hunt::{Finding, Summary};
use crate::report::cause;
use crate::report::html::{self, escape};
use crate::report::{coverage, scrutiny};

/// The page, while the crates are being added.
#[derive(Default)]
pub struct Page {
    body: String,
    files: Vec<File>,
}

impl Page {
    pub fn add(&mut self, summary: &Summary) {
        self.files.extend(summary.files().into_iter().flatten().cloned());
        self.body += &format!(
            "<h1>{}</h1>\n<p class=faint>{}</p>\n",
            escape(&words::result(summary)),
            escape(&format!(
                "{} {}",
                scrutiny::sentence(&summary.scrutiny, summary.sanitized),
                words::reach(summary)
            ))
        );
        let (bugs, preconditions): (Vec<_>, Vec<_>) =
            summary.findings.iter().partition(|it| it.is_bug());
        let (bugs, excused): (Vec<&Finding>, Vec<_>) = bugs.into_iter().partition(|it| it.counts());
        self.body.extend(bugs.into_iter().map(bug));
        let row = |it: &Finding| {
            vec![
                words::headline(it),
                it.standing.known.clone().unwrap_or("it is not new".to_owned()),
                words::input_name(it),
            ]
        };
        self.body += &table(
            "Bugs that were gone past",
            &["failure", "why", "input"],
            excused.into_iter().map(row),
        );
        let row = |it: &&Finding| {
            vec![words::headline(it), it.judgement.reason.to_owned(), words::input_name(it)]
        };
        self.body += &table(
            "Preconditions",
            &["failure", "why it is no bug", "input"],
            preconditions.iter().map(row),
        );
        let uncalled = words::by_reason(&words::uncalled(summary))
            .into_iter()
            .map(|(reason, paths)| vec![reason.to_owned(), paths.join(", ")]);
        self.body += &table("Not called", &["why", "functions"], uncalled);
    }

    pub fn whole(&self, packages: &str) -> String {
        let lines = if self.files.is_empty() {
            String::new()
        } else {
            format!("<h2>Lines</h2>\n{}", coverage::sources(&self.files, false))
        };
        html::page(&format!("Hunt in {packages}"), coverage::STYLE, &(self.body.clone() + &lines))
    }
}

fn bug(bug: &Finding) -> String {
    let (failure, invocation) = (&bug.failure, bug.launcher.invocation());
    let line =
        words::source_line(bug).map(|(number, line)| format!("\n\n{number} | {}", line.trim()));
    let test = bug.test.as_ref().map(|test| {
        format!("<p>{}</p><pre>{}</pre>", words::standing(test.reproduces), escape(&test.source))
    });
    let cause = bug.diagnosis.as_ref().and_then(|it| it.causes.first()).map(|it| {
        format!(
            "<p class=lead><b>Cause:</b> {}</p>\n",
            html::with_code(&cause::sentence(invocation.target, it))
        )
    });
    let commands = failure
        .file
        .iter()
        .flat_map(|file| ["run", "explain", "keep"].map(|verb| invocation.command(verb, file)));
    format!(
        "<h2>{}</h2>\n<pre>{}</pre>\n{}<p>It is a bug, since {}.</p>\n{}\n<pre>{}</pre>\n",
        escape(&words::headline(bug)),
        escape(&(failure.message.clone() + &line.unwrap_or_default())),
        cause.unwrap_or_default(),
        escape(bug.judgement.reason),
        test.unwrap_or_default(),
        escape(&Vec::from_iter(commands).join("\n")),
    )
}

/// Nothing, if there are no rows.
fn table(title: &str, columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |cells: Vec<String>| {
        format!(
            "<tr>{}\n",
            String::from_iter(cells.iter().map(|it| format!("<td class=wraps>{}", escape(it))))
        )
    };
    match String::from_iter(rows.map(row)) {
        none if none.is_empty() => none,
        rows => {
            format!("<h2>{title}</h2>\n<table>\n<tr><th>{}\n{rows}</table>\n", columns.join("<th>"))
        }
    }
}
