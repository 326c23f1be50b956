//! Events as JSON for the subcommand. Both sides ship together, so this format is private.

use super::{Confirmation, Event, Finding};
use crate::decode::Value;
use crate::json::{Json, Object};
use crate::shrink::timeline::{Summary, Tally};
use crate::stats::Status;
use crate::sys::symbols::Frame;
use crate::timeline::{self, Program};

pub fn line(event: &Event) -> String {
    let named = |name: &str| Object::default().with("event", name);
    let object = match *event {
        Event::Error(message) => named("error").with("message", message),
        Event::Warning(message) => named("warning").with("message", message),
        Event::Started { seed, files, .. } => {
            named("started").with("seed", seed).with("files", files)
        }
        Event::Loaded(status) | Event::Progress(status) => named("progress").with("status", status),
        Event::Done(status) => named("done").with("status", status),
        Event::Running(_) => return String::new(),
        Event::Passed { file, is_rejected } => {
            named("passed").with("file", exact(file)).with("is_rejected", is_rejected)
        }
        Event::Skipped { file, steps } => {
            named("skipped").with("file", exact(file)).with("steps", steps)
        }
        Event::Found(finding) => named("found").with("finding", finding),
        Event::Survived(finding) => named("survived").with("finding", finding),
        Event::Note(message) => named("note").with("message", message),
        Event::Minimizing { elapsed, runs, length } => named("minimizing")
            .with("seconds", elapsed.as_secs_f64())
            .with("runs", runs)
            .with("length", length),
        Event::Minimized(minimized) => named("minimized")
            .with("from_len", minimized.from_len)
            .with("runs", minimized.runs)
            .with("is_finished", minimized.is_finished)
            .with("flaky", minimized.flaky.as_ref().map(|counts| &counts[..]))
            .with("shrinking", minimized.shrinking)
            .with("finding", &minimized.finding)
            .with("others", minimized.others),
        Event::Planned { .. } | Event::Merging { .. } => return String::new(),
        Event::Surveying { done, files } => {
            named("surveying").with("done", done).with("files", files)
        }
        Event::SetAside { file, finding } => {
            named("set_aside").with("file", file).with("finding", finding)
        }
        Event::Merged { files, edges, .. } => {
            named("note").with("message", format!("Merged {files} files, with {edges} new edges."))
        }
        Event::Culled { files, hand_named, edges, needed, needless } => named("culled")
            .with("files", files)
            .with("hand_named", hand_named)
            .with("edges", edges)
            .with("needed", needed)
            .with("needless", needless),
        Event::Decoded { input, value } => {
            named("decoded").with("input", described(input, Some(value)))
        }
        Event::Path { sites, branches, is_cut } => {
            named("path").with("sites", sites).with("branches", branches).with("is_cut", is_cut)
        }
    };
    let mut line = String::new();
    object.write(&mut line);
    line + "\n"
}

/// Bytes go as the characters of the same numbers.
fn characters(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// The name of an input's file need not be UTF-8.
fn exact(file: &std::path::Path) -> String {
    characters(file.as_os_str().as_encoded_bytes())
}

fn described(input: &[u8], value: Option<&Value>) -> Object {
    let (debug, program) = match value {
        Some(Value::Typed(text)) => (Some(text), None),
        Some(Value::Timeline(program)) => (None, Some(program)),
        _ => (None, None),
    };
    Object::default()
        .with("bytes", characters(input))
        .with("debug", debug)
        .with("timeline", program)
        .with("is_undecodable", value == Some(&Value::Undecodable))
}

impl Json for Finding<'_> {
    fn write(&self, out: &mut String) {
        let confirmation = match self.confirmation {
            Confirmation::Reproduced => "reproduced",
            Confirmation::Differed => "differed",
            Confirmation::NotReproduced => "not_reproduced",
            Confirmation::Growth => "growth",
            Confirmation::Unchecked => "unchecked",
        };
        Object::default()
            .with("kind", self.failure.kind.name())
            .with("identity", self.failure.identity().name())
            .with("message", &self.failure.message)
            .with("location", self.failure.location())
            .with("frames", &self.failure.own_frames().collect::<Vec<_>>()[..])
            .with("output", self.failure.report.readable_after(&self.failure.output))
            .with("input", described(self.input, self.value.as_ref()))
            .with("file", self.file.map(exact))
            .with("is_new", self.is_new)
            .with("confirmation", confirmation)
            .write(out);
    }
}

impl Json for Program {
    fn write(&self, out: &mut String) {
        Object::default()
            .with("pinned", characters(&timeline::encode(&self.steps)))
            .with("steps", &self.text()[..])
            .with("ends_in_step", self.ends_in_step)
            .write(out);
    }
}

impl Json for Summary {
    fn write(&self, out: &mut String) {
        let tally = |tally: &Tally| {
            let add = |all: Object, (name, count): &(String, usize)| all.with(name, count);
            Object::default()
                .with("removed", tally.removed.entries().iter().fold(Object::default(), add))
                .with("added", tally.added)
                .with("simplified", tally.simplified)
        };
        Object::default()
            .with("from_steps", self.from_steps)
            .with("to_steps", self.to_steps)
            .with("unrun", self.unrun)
            .with("slicing", tally(&self.slicing))
            .with("structure", tally(&self.structure))
            .with("rewinding", tally(&self.rewinding))
            .write(out);
    }
}

impl Json for Frame {
    fn write(&self, out: &mut String) {
        Object::default()
            .with("function", &self.function)
            .with("file", &self.file)
            .with("line", self.line)
            .with("column", self.column)
            .write(out);
    }
}

impl Json for Status {
    fn write(&self, out: &mut String) {
        let mut failures = Object::default();
        for (identity, count) in &self.failures {
            failures = failures.with(&identity.name(), count);
        }
        Object::default()
            .with("seconds", self.elapsed.as_secs_f64())
            .with("runs", self.runs)
            .with("rejected", self.rejected)
            .with("edges", self.edges)
            .with("unstable_edges", self.unstable_edges)
            .with("failures", failures)
            .with("total_edges", self.total_edges)
            .with("paths", self.paths)
            .with("corpus", self.corpus)
            .with("seconds_since_find", self.since_find.as_secs_f64())
            .with("seconds_stalled", self.stalled.as_secs_f64())
            .with("seconds_to_next_edge", self.seconds_to_next_edge())
            .write(out);
    }
}
