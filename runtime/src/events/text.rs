//! Events as text, for a binary that stands alone. Scripts know libFuzzer's lines, so ours have
//! the same shape.

use super::crash::report;
use super::{Event, Finding, Minimized};
use crate::failure::Kind;
use crate::stats::Status;
use std::fmt::Write;
use std::path::PathBuf;

/// An event as text that is safe to print.
pub fn lines(event: &Event) -> String {
    harmless(&raw_lines(event))
}

fn raw_lines(event: &Event) -> String {
    match *event {
        Event::Error(message) => format!("ERROR: {message}\n"),
        Event::Warning(message) => format!("WARNING: {message}\n"),
        Event::Started { seed, edges, files } => {
            format!("INFO: Seed: {seed}\nINFO: Loaded 1 modules ({edges} inline 8-bit counters): {edges}\nINFO: {files} files found\n")
        }
        Event::Planned { words, stored } => plan(words, stored),
        Event::Loaded(status) => status_line("INITED", status),
        Event::Progress(status) if status.forks > 0 => fork_line(status),
        Event::Progress(status) => status_line("pulse ", status),
        Event::Done(status) => {
            let forks = if status.forks > 0 { fork_line(status) } else { String::new() };
            forks + &status_line("DONE  ", status)
                + &format!("Done {} runs in {} second(s)\n", status.runs, status.elapsed.as_secs())
        }
        Event::Running(file) => format!("Running: {}\n", file.display()),
        Event::Passed { file, .. } => format!("Executed {}\n", file.display()),
        Event::Skipped { file, steps } => {
            format!("WARNING: steps of unknown kinds skipped in {}: {steps}\n", file.display())
        }
        // ClusterFuzz takes the first report for the run's result, so one of a mere timeout would
        // hide a later crash. Without a file, though, the report is the input's only copy.
        Event::Survived(Finding { failure, file: Some(file), .. })
            if matches!(failure.kind, Kind::Timeout | Kind::OutOfMemory) =>
        {
            let (kind, file) = (failure.kind.name(), file.display());
            format!("INFO: going on after a failure ({kind}), which is saved as {file}\n")
        }
        Event::Found(finding) | Event::Survived(finding) => report(finding),
        Event::Note(message) => format!("INFO: {message}\n"),
        Event::Minimizing { runs, length, .. } => format!("#{runs}\tminimizing: {length} bytes\n"),
        Event::Minimized(minimized) => minimized_report(minimized),
        Event::Merging { files, initial } => {
            format!("MERGE-OUTER: {files} files, {initial} in the initial corpus\n")
        }
        Event::SetAside { file, finding } => {
            let file = file.display();
            format!("MERGE-OUTER: '{file}' fails, and is left out\n{}", report(finding))
        }
        Event::Merged { files, features, edges } => format!(
            "MERGE-OUTER: {files} new files with {features} new features added; {edges} new coverage edges\n"
        ),
        Event::Surveying { .. } | Event::Culled { .. } => String::new(),
        Event::Decoded { .. } | Event::Path { .. } => String::new(),
    }
}

fn plan(words: usize, stored: &[(u64, PathBuf)]) -> String {
    let mut out = if words > 0 { format!("Dictionary: {words} entries\n") } else { String::new() };
    if let (Some((min, _)), Some((max, _))) = (stored.first(), stored.last()) {
        let (files, total) = (stored.len(), stored.iter().map(|file| file.0).sum::<u64>());
        let rss = crate::sys::process::resident_bytes("self") >> 20;
        let _ = writeln!(
            out,
            "INFO: seed corpus: files: {files} min: {min}b max: {max}b total: {total}b rss: {rss}Mb"
        );
    }
    out
}

fn status_line(stage: &str, status: &Status) -> String {
    let Status {
        runs,
        edges,
        features,
        corpus,
        corpus_bytes,
        paths,
        runs_to_next_edge,
        edge_finds,
        unstable_edges,
        ..
    } = status;
    format!(
        "#{runs}\t{stage} cov: {edges} ft: {features} corp: {corpus}/{corpus_bytes}b exec/s: {} rss: {}Mb paths: {paths} next_edge: {runs_to_next_edge} edge_finds: {edge_finds} unstable: {unstable_edges}\n",
        status.runs_per_second(),
        status.peak_bytes >> 20,
    )
}

/// The status under `-fork`. libFuzzer gives the number of a job there, and we the count of workers.
fn fork_line(status: &Status) -> String {
    let Status { runs, edges, features, corpus, forks, .. } = status;
    let [mut ooms, mut timeouts, mut crashes] = [0; 3];
    for (identity, count) in &status.failures {
        *match identity.kind {
            Kind::OutOfMemory => &mut ooms,
            Kind::Timeout => &mut timeouts,
            _ => &mut crashes,
        } += count;
    }
    format!(
        "#{runs}: cov: {edges} ft: {features} corp: {corpus} exec/s: {} oom/timeout/crash: {ooms}/{timeouts}/{crashes} time: {}s job: {forks} dft_time: 0\n",
        status.runs_per_second(),
        status.elapsed.as_secs(),
    )
}

fn minimized_report(minimized: &Minimized) -> String {
    let Minimized { from_len, runs, finding, .. } = minimized;
    let to_len = finding.input.len();
    let mut out = format!("INFO: minimized from {from_len} to {to_len} bytes in {runs} runs\n");
    if !minimized.is_finished {
        out += "NOTE: stopped early; this is the best so far\n";
    }
    if let Some([failures, runs]) = minimized.flaky {
        let _ = writeln!(out, "NOTE: flaky: it failed in {failures} of {runs} runs");
    }
    for other in minimized.others {
        let (kind, file) = (other.failure.kind.name(), other.file.unwrap_or("".as_ref()));
        let _ = writeln!(out, "NOTE: another failure ({kind}) was saved as {}", file.display());
    }
    // The candidates' output is hidden, and a sanitizer's report with it.
    out + &finding.failure.report.0 + &report(finding)
}

/// Escapes the characters that could take over a terminal or reorder its lines.
fn harmless(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || c.is_control() && c != '\n' && c != '\t' {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

pub fn final_stats(status: &Status) -> String {
    format!(
        "stat::number_of_executed_units: {}\nstat::average_exec_per_sec:     {}\nstat::new_units_added:          {}\nstat::slowest_unit_time_sec:    {}\nstat::peak_rss_mb:              {}\n",
        status.runs,
        status.runs_per_second(),
        status.finds,
        status.slowest.as_secs(),
        status.peak_bytes >> 20,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_cannot_take_over_the_terminal_or_reorder_its_line() {
        let text = lines(&Event::Running("a\x1b[2J\u{202e}é".as_ref()));
        assert_eq!(text, "Running: a\\u{1b}[2J\\u{202e}é\n");
    }
}
