//! A hunt's bugs as they are found, and its summary.

mod page;
mod summary;
mod words;

pub(super) use summary::print_uncalled;

use super::failure::{self, KEEP, REPRODUCE};
use super::output::Output;
use super::{cause, harness, inventory, json};
use crate::analyses::hunt::{Finding, News};
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::project::hunt::Check;
use console::style;
use serde_json::json;

/// The report of one command, which may hunt in several crates.
pub struct Report<'a> {
    out: Output,
    /// What the user narrowed it to.
    paths: &'a [String],
    bugs: usize,
    /// Each crate whose hunt has ended, and how many bugs it has.
    crates: Vec<(String, usize)>,
    page: page::Page,
}

impl<'a> Report<'a> {
    /// One that has said nothing yet.
    pub fn new(out: Output, paths: &'a [String]) -> Self {
        Self { out, paths, bugs: 0, crates: Vec::new(), page: page::Page::default() }
    }

    /// Tells of something that has just happened.
    pub fn add(&mut self, news: News) {
        match news {
            News::Harness(folder, update) => harness::provided(folder, update),
            News::Started { folder, targets, calls, samples, seed, jobs } => {
                log::note(format_args!(
                    "Hunting with {} in {}, for {}{}; seed {seed}, {}",
                    counted(targets as u64, "target"),
                    text::path(folder),
                    counted(calls as u64, "function"),
                    if samples > 0 {
                        format!(" and with {}", counted(samples as u64, "sample file"))
                    } else {
                        String::new()
                    },
                    counted(jobs as u64, "job"),
                ))
            }
            News::Fixed(launcher, entry) => {
                inventory::fixed(self.out, launcher.invocation(), entry)
            }
            News::Bug(bug) => self.bug(bug),
            News::Ended(summary) => {
                summary.findings.iter().filter(|it| !it.is_bug()).for_each(|it| self.object(it));
                summary::print(self.out, summary, self.paths);
                self.page.add(summary);
                let bugs = summary.findings.iter().filter(|it| it.counts()).count();
                self.crates.push((harmless(&summary.library.package), bugs));
            }
        }
    }

    /// Sums up the crates, if there were several.
    pub fn total(&self) {
        if self.crates.len() > 1 {
            let (bugs, crates) =
                (self.crates.iter().map(|it| it.1 as u64).sum(), self.crates.len());
            let each = self
                .crates
                .iter()
                .filter(|it| it.1 > 0)
                .map(|(name, bugs)| format!("\n    {bugs} in {name}"));
            let all = format!("In all, {} in {crates} crates.", counted(bugs, "bug"));
            self.out.line(format_args!("\n{}{}", style(all).bold(), String::from_iter(each)));
        }
    }

    /// The whole page, unless no hunt has ended.
    pub fn page(&self) -> Option<String> {
        let packages = Vec::from_iter(self.crates.iter().map(|it| it.0.as_str()));
        (!packages.is_empty()).then(|| self.page.whole(&packages.join(", ")))
    }

    fn object(&self, finding: &Finding) {
        let mut fields = json::standing_failure(
            finding.launcher.invocation(),
            &finding.failure,
            &finding.standing,
        );
        fields["verdict"] = json!(finding.judgement.verdict.name());
        fields["reason"] = json!(finding.judgement.reason);
        fields["check"] = json!(finding.judgement.check.map(Check::name));
        fields["causes"] = cause::as_json(finding.launcher.target(), finding.diagnosis.as_ref());
        fields["call"] = json!(finding.call());
        fields["test"] = json!(finding.test.as_ref().map(|test| {
            json!({"source": test.source, "reproduces": test.reproduces, "file": test.file.as_deref().map(json::path)})
        }));
        self.out.object("failure", fields);
    }

    fn bug(&mut self, bug: &Finding) {
        let (out, failure) = (self.out, &bug.failure);
        self.object(bug);
        if bug.standing.known.is_some() {
            return;
        }
        if !bug.counts() {
            return failure::old(out, bug.launcher.invocation(), failure);
        }
        self.bugs += 1;
        let label = style(format!("BUG {}:", self.bugs)).red().bold();
        out.line(format_args!("\n{label} {}", style(words::headline(bug)).bold()));
        failure::block(out, &failure.message);
        words::source_line(bug).inspect(|(number, line)| {
            out.line(format_args!(
                "    {} {}",
                style(format!("{number} |")).dim(),
                harmless(line.trim())
            ))
        });
        cause::print_brief(out, bug.launcher.target(), failure, bug.diagnosis.as_ref());
        out.line(format_args!("It is a bug, since {}.", bug.judgement.reason));
        if let Some(test) = &bug.test {
            failure::heading(out, words::standing(test.reproduces));
            failure::block(out, &test.source);
        }
        out.line("");
        failure::caveat(failure.confirmation).inspect(|caveat| out.line(style(caveat).yellow()));
        let test = bug.test.as_ref().and_then(|test| test.file.as_ref());
        test.inspect(|file| out.line(format_args!("{:<11}{}", "Test:", text::path(file))));
        failure::commands(out, bug.launcher.invocation(), failure, &[REPRODUCE, KEEP]);
    }
}
