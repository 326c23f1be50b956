//! Events as text, for a binary that stands alone. Scripts know libFuzzer's lines, so ours have
//! the same shape.

use super::crash::report;
use crate::common::escape::harmless;
use crate::common::events::{Event, Minimized, Status};
use crate::common::failure::{Failure, Kind};
use crate::sys::platform::process;
use std::fmt::Write;

/// An event as text that is safe to print, under this value of `-fork`.
pub fn lines(event: &Event, forks: usize) -> String {
    harmless(&match event {
        _ if forks == 0 => usual_lines(event),
        Event::Started { .. } => {
            usual_lines(event) + &format!("INFO: -fork={forks}: fuzzing in separate process(s)\n")
        }
        Event::Progress { status } => fork_line(status, forks),
        Event::Done { status, is_cut_by_failure: false } => {
            fork_line(status, forks) + &usual_lines(event)
        }
        // The workers' output is hidden, and a sanitizer's report with it.
        Event::Found { failure } | Event::Survived { failure } if failure.is_just_saved => {
            let output = failure.output.trim_end();
            format!("INFO: log from the inner process:\n{output}\n{}", usual_lines(event))
        }
        Event::Exiting { code, elapsed } => {
            format!("INFO: exiting: {code} time: {}s\n", elapsed.as_secs())
        }
        _ => usual_lines(event),
    })
}

fn usual_lines(event: &Event) -> String {
    match event {
        Event::Error { message } | Event::Untested { message } => format!("ERROR: {message}\n"),
        Event::Warning { message } | Event::Lack { message } => format!("WARNING: {message}\n"),
        Event::Note { message } => format!("INFO: {message}\n"),
        Event::Planned { words, sizes } => plan(*words, sizes),
        Event::Started { seed, edges, files } => {
            format!("INFO: Seed: {seed}\nINFO: Loaded 1 modules ({edges} inline 8-bit counters): {edges}\nINFO: {files} files found\n")
        }
        Event::Loaded { status } => status_line("INITED", status),
        Event::Progress { status } => status_line("pulse ", status),
        Event::Done { status, is_cut_by_failure: false } => {
            status_line("DONE  ", status)
                + &format!("Done {} runs in {} second(s)\n", status.runs, status.elapsed.as_secs())
        }
        Event::Running { file } => format!("Running: {}\n", file.display()),
        Event::Passed { file, .. } => format!("Executed {}\n", file.display()),
        Event::Skipped { file, steps, problems } => match steps {
    0 => problems.iter().map(|it| format!("WARNING: {}:{}: {}\n", file.display(), it.line, harmless(&it.message))).collect(),
    _ => format!("WARNING: steps of unknown kinds skipped in {}: {steps}\n", file.display()),
},
Event::Unsteady { message } => format!("WARNING: {}\n", harmless(message)),
Event::Counted { .. } => String::new(),
// ClusterFuzz takes the first report for the run's result, so one of a mere timeout would
        // hide a later crash. Without a file, though, the report is the input's only copy.
        Event::Survived { failure: failure @ Failure { file: Some(file), .. } }
            if matches!(failure.kind(), Kind::Timeout | Kind::OutOfMemory) =>
        {
            let (kind, file) = (failure.kind().name(), file.display());
            format!("INFO: going on after a failure ({kind}), which is saved as {file}\n")
        }
        Event::Found { failure } | Event::Survived { failure } => report(failure),
        Event::Minimizing { runs, length, .. } => format!("#{runs}\tminimizing: {length} bytes\n"),
        Event::Minimized { minimized } => minimized_report(minimized),
        Event::Merging { files, initial } => {
            format!("MERGE-OUTER: {files} files, {initial} in the initial corpus\n")
        }
        Event::SetAside { file, failure } => {
            let file = file.display();
            format!("MERGE-OUTER: '{file}' fails, and is left out\n{}", report(failure))
        }
        Event::Merged { files, features, edges } => format!(
            "MERGE-OUTER: {files} new files with {features} new features added; {edges} new coverage edges\n"
        ),
        Event::Done { .. } | Event::Exiting { .. } | Event::Surveying { .. } => String::new(),
        Event::WantsTwin | Event::AwaitsTwin { .. } | Event::Sampled { .. } => String::new(),
        Event::Culled { .. } | Event::Decoded { .. } | Event::Path { .. } | Event::Blocks { .. } | Event::Traced { .. } => String::new(),
    }
}

fn plan(words: u64, sizes: &[u64]) -> String {
    let mut out = if words > 0 { format!("Dictionary: {words} entries\n") } else { String::new() };
    if let (Some(min), Some(max)) = (sizes.first(), sizes.last()) {
        let (files, total) = (sizes.len(), sizes.iter().sum::<u64>());
        let rss = process::resident_bytes(std::process::id()) >> 20;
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
fn fork_line(status: &Status, forks: usize) -> String {
    let Status { runs, edges, features, corpus, .. } = status;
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
    let Minimized { from_len, runs, failure, .. } = minimized;
    let to_len = failure.input.bytes.len();
    let mut out = format!("INFO: minimized from {from_len} to {to_len} bytes in {runs} runs\n");
    if !minimized.is_finished {
        out += "NOTE: stopped early; this is the best so far\n";
    }
    if let Some((failures, runs)) = minimized.flaky {
        let _ = writeln!(out, "NOTE: flaky: it failed in {failures} of {runs} runs");
    }
    for other in &minimized.others {
        let (kind, file) = (other.kind().name(), other.file.as_deref().unwrap_or("".as_ref()));
        let _ = writeln!(out, "NOTE: another failure ({kind}) was saved as {}", file.display());
    }
    // The candidates' output is hidden, and a sanitizer's report with it.
    out + &failure.sanitizer_report + &report(failure)
}

/// The lines of `-print_final_stats`.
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
        let text = lines(&Event::Running { file: "a\x1b[2J\u{202e}é".into() }, 0);
        assert_eq!(text, "Running: a\\u{1b}[2J\\u{202e}é\n");
    }
}
