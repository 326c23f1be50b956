//! Targets that were listed, built or added.

use super::json;
use super::output::Output;
use crate::analyses::export::Exported;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::project::scaffold::draft::Draft;
use crate::project::Target;
use serde_json::json;
use std::ffi::OsStr;
use std::path::Path;

/// How many other functions are listed.
const SHOWN: usize = 8;

/// Names a target.
pub fn listed(out: Output, target: Target) {
    let (package, label) = (&target.project.package, target.label());
    let folder = json::path(&target.project.folder);
    out.object(
        "target",
        json!({"package": package, "target": target.name, "label": label, "fuzz_dir": folder}),
    );
    out.line(harmless(&label));
}

/// Says where a target's binary is, and the files that were `exported` with it.
pub fn built(out: Output, target: Target, binary: &Path, exported: Option<&Exported>) {
    let mut fields = json!({"package": target.project.package, "target": target.name});
    if let Some(files) = exported {
        fields["options"] = json::path(&files.options);
        fields["dictionary"] = files.dictionary.as_deref().map(json::path).into();
        fields["seed_archive"] = files.seed_archive.as_deref().map(json::path).into();
    }
    fields["binary"] = json::path(binary);
    out.object("built", fields);
    out.line(binary.display());
}

/// Tells of a new target. The commands that it suggests name `fuzz_dir`, if there is one.
pub fn added(out: Output, draft: &Draft, target: &str, fuzz_dir: Option<&Path>) {
    let command = |verb: &str, rest: &[&str]| {
        let location = fuzz_dir
            .into_iter()
            .flat_map(|folder| ["--fuzz-dir".as_ref(), text::relative(folder).as_os_str()]);
        let start = ["cargo", "fuzzpath", verb].map(OsStr::new).into_iter();
        text::command(start.chain(location).chain(rest.iter().map(OsStr::new)))
    };
    if let Some(error) = &draft.obstacle {
        log::warning(&format!("cannot read the API: {error:#}"));
    }
    let (file, run) = (text::path(&draft.file), command("run", &[target]));
    out.line(match &draft.chosen {
        Some(chosen) => format!("Added the target `{target}` in {file}. It calls `{}`. Run it:", chosen.path),
        None if draft.is_adopted => format!("Added the target `{target}`, keeping the {file} that was there. Run it:"),
        None if draft.is_stateful => format!("Added the target `{target}` in {file}. It is an example that passes. Run it:"),
        None if draft.obstacle.is_some() => format!("Added the target `{target}`, with a placeholder for its body.\nCall your code from {file}, then run:"),
        None => format!("Added the target `{target}`. No public function is fit to take bytes or text as it is.\nCall your code from {file}, then run:"),
    });
    out.line(format_args!("    {run}"));
    if !draft.others.is_empty() {
        out.line(format_args!(
            "\nOther functions, for `{}`:",
            command("add", &["NAME", "--function", "PATH"])
        ));
    }
    for other in draft.others.iter().take(SHOWN) {
        out.line(format_args!("    {}", other.path));
    }
    if let more @ 1.. = draft.others.len().saturating_sub(SHOWN) {
        out.line(format_args!("    … and {more} more"));
    }
    out.object(
        "added",
        json!({
            "target": target,
            "file": json::path(&draft.file),
            "function": draft.chosen.as_ref().map(|chosen| &chosen.path),
            "other_functions": Vec::from_iter(draft.others.iter().map(|other| &other.path)),
            "command": run,
        }),
    );
}
