//! Events as text, for a binary that stands alone. Scripts know libFuzzer's lines, so ours have
//! the same shape.

use super::{Confirmation, Event, Finding, Minimized};
use crate::failure::Kind;
use crate::stats::Status;
use std::fmt::Write;

const SHOWN_BYTES: usize = 256;
const SHOWN_FRAMES: usize = 32;

pub fn lines(event: &Event) -> String {
    match *event {
        Event::Error(message) => format!("ERROR: {}\n", harmless(message)),
        Event::Warning(message) => format!("WARNING: {}\n", harmless(message)),
        Event::Started { seed, edges, files } => {
            format!("INFO: Seed: {seed}\nINFO: Loaded 1 modules ({edges} inline 8-bit counters)\nINFO: {files} files found\n")
        }
        Event::Loaded(status) => status_line("INITED", status),
        Event::Progress(status) => status_line("pulse ", status),
        Event::Done(status) => {
            status_line("DONE  ", status)
                + &format!("Done {} runs in {} second(s)\n", status.runs, status.elapsed.as_secs())
        }
        Event::Running(file) => format!("Running: {}\n", file.display()),
        Event::Passed { file, .. } => format!("Executed {}\n", file.display()),
        Event::Found(finding) => report(finding),
        Event::Note(message) => format!("INFO: {message}\n"),
        Event::Minimizing { runs, length, .. } => format!("#{runs}\tminimizing: {length} bytes\n"),
        Event::Minimized(minimized) => minimized_report(minimized),
        Event::Decoded { .. } | Event::Path { .. } => String::new(),
    }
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
        ..
    } = status;
    format!(
        "#{runs}\t{stage} cov: {edges} ft: {features} corp: {corpus}/{corpus_bytes}b exec/s: {} rss: {}Mb paths: {paths} next_edge: {runs_to_next_edge} edge_finds: {edge_finds}\n",
        status.runs_per_second(),
        status.peak_bytes >> 20,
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
    out + &report(finding)
}

fn report(finding: &Finding) -> String {
    let Finding { failure, input, .. } = finding;
    let verdict = match failure.kind {
        Kind::Timeout => "timeout",
        Kind::OutOfMemory => "out-of-memory",
        Kind::Exit => "fuzz target exited",
        _ => "deadly signal",
    };
    let at = failure.location().map(|at| format!(" at {}:{}:{}", at.file, at.line, at.column));
    let mut out = format!("=={}== ERROR: libFuzzer: {verdict}\n", std::process::id());
    let _ = writeln!(
        out,
        "{}{}: {}",
        failure.kind.name(),
        at.unwrap_or_default(),
        harmless(&failure.message)
    );
    for (depth, frame) in failure.own_frames().take(SHOWN_FRAMES).enumerate() {
        let _ = writeln!(
            out,
            "    #{depth} in {} {}:{}:{}",
            frame.function, frame.file, frame.line, frame.column
        );
    }
    out += match finding.confirmation {
        Confirmation::Reproduced | Confirmation::Unchecked => "",
        Confirmation::Differed => {
            "NOTE: alone in a fresh process, this input failed in another way\n"
        }
        Confirmation::NotReproduced => {
            "NOTE: alone in a fresh process, this input did not reproduce the failure\n"
        }
        Confirmation::Growth => {
            return out + "NOTE: memory grew over many runs; no single input is to blame\n"
        }
    };
    // Without a file, the report is the only copy.
    if input.len() <= SHOWN_BYTES || finding.file.is_none() {
        let _ = writeln!(out, "Input: b\"{}\"", input.escape_ascii());
    }
    if let Some(file) = finding.file.filter(|_| finding.is_new) {
        let _ = writeln!(out, "Test unit written to {}", file.display());
    }
    out
}

/// Escapes the control characters by which a message could take over a terminal.
fn harmless(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

pub fn final_stats(status: &Status) -> String {
    format!(
        "stat::number_of_executed_units: {}\nstat::average_exec_per_sec:     {}\nstat::new_units_added:          {}\nstat::peak_rss_mb:              {}\n",
        status.runs,
        status.runs_per_second(),
        status.finds,
        status.peak_bytes >> 20,
    )
}
