//! Writes a crate's targets, and drops from them whatever the compiler refuses.

use super::news::News;
use super::quarry::Quarry;
use crate::base::units::counted;
use crate::base::{atomic, disk, log, text};
use crate::common::escape::harmless;
use crate::compile::{self, BuildOptions};
use crate::project::hunt::{apart, Dropped, Layout, Plan, Program};
use crate::project::scaffold::{self, harness, hunted};
use crate::project::{Location, Project};
use anyhow::{bail, Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::collections::BTreeMap;
use std::fs;

/// How often the call to blame is sought, before all of a type's are dropped.
const MOST_TRIES: usize = 3;

/// The error for a crate in which nothing could go wrong.
#[derive(Debug)]
pub struct NothingToCall(String);

impl std::fmt::Display for NothingToCall {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Gives the project, its program once that is built, and what is left in that.
pub fn write<'a>(
    quarry: &Quarry,
    plan: &'a Plan,
    options: &BuildOptions,
    listener: &mut dyn FnMut(News),
) -> Result<(Project, Program, Layout<'a>)> {
    let Quarry { library, folder, .. } = quarry;
    let (mut program, mut dropped) = (Program::of(folder, library), Dropped::new());
    let is_taken = |name: &str| quarry.is_taken(name);
    let key = disk::fingerprint((
        env!("CARGO_PKG_VERSION"),
        &quarry.fingerprint,
        options.words(),
        program.edits(),
    ));
    let notes =
        if quarry.earlier.is_some() { folder } else { quarry.probe.notes() }.join("dropped.json");
    let noted: Option<(String, Dropped)> =
        fs::read(&notes).ok().and_then(|it| serde_json::from_slice(&it).ok());
    dropped.extend(noted.filter(|it| it.0 == key).into_iter().flat_map(|it| it.1));
    let mut tries = BTreeMap::new();
    loop {
        let layout = Layout::new(plan, &dropped, &is_taken);
        if layout.entries.is_empty() {
            let reason = layout
                .functions()
                .into_iter()
                .find_map(|(function, reason)| Some((function, reason?)));
            let example = reason.map(|(function, reason)| {
                format!("`{}` cannot be called, since {reason}.\n", function.paths[0])
            });
            bail!(NothingToCall(format!("`{}` has no public function that can be called\n{}Turn on its features with --features, or write a target with `cargo fuzzpath init`.", library.package, example.unwrap_or_default())));
        }
        program.write(&layout)?;
        if !folder.join("Cargo.toml").exists() {
            let main = program.main();
            scaffold::create_project(
                folder,
                quarry.workspace,
                quarry.package,
                false,
                (&program.name, main.strip_prefix(folder)?),
            )?;
        }
        if let Some(update) =
            hunted::register(folder, library, &program)?.filter(|_| quarry.earlier.is_none())
        {
            listener(News::Harness(&harness::folder(folder), &update));
        }
        quarry.earlier.iter().try_for_each(|it| hunted::register_earlier(folder, &it.library))?;
        let project = Location { fuzz_dir: Some(folder.clone()), manifest_path: None }.one()?;
        let target = project.targets().find(|target| target.program() == program.name);
        let target = target.with_context(|| {
            format!(
                "{} lists no target\nDelete it, and it is written anew.",
                text::path(&program.main())
            )
        })?;
        let errors = compile::errors(target, options)?;
        if errors.is_empty() {
            atomic::replace(&notes, serde_json::to_vec(&(key, &dropped))?)?;
            tell_of_edits(&program, &dropped);
            return Ok((project, program, layout));
        }
        errors
            .iter()
            .filter(|_| options.verbose)
            .filter_map(|it| it.rendered.as_deref())
            .for_each(|it| log::note(harmless(it)));
        if program.restore_layout()? {
            continue;
        }
        let culprit = |span: &DiagnosticSpan| {
            program.culprit(
                &project.source_file(span.file_name.as_ref()),
                span.line_start,
                &dropped,
            )
        };
        let mut blamed = Dropped::new();
        for error in errors.iter().rev() {
            // A call is less to lose than a whole type.
            let part =
                spans(error).into_iter().filter_map(culprit).min_by_key(|part| !part.contains(' '));
            blamed.extend(part.map(|part| (part, error.message.clone())));
        }
        if blamed.is_empty() {
            let shown =
                String::from_iter(errors.iter().filter_map(|error| error.rendered.clone()).take(3));
            bail!("cannot build the targets of `{}`\n{}\nFix these errors, or delete the edited files in {}.", library.package, shown.trim_end(), text::path(&program.folder));
        }
        dropped.retain(|part, _| !part.starts_with(&apart("")));
        for (part, error) in blamed {
            let tries = tries.entry(part.clone()).and_modify(|it| *it += 1).or_insert(1);
            let is_subject = !part.contains(' ') && *tries <= MOST_TRIES;
            dropped.insert(if is_subject { apart(&part) } else { part }, error);
        }
        log::note(format_args!(
            "Leaving out the calls that do not compile ({})",
            counted(errors.len() as u64, "error")
        ));
    }
}

/// Every place that an error names, the main one first, each with the calls of macros that lead there.
fn spans(error: &Diagnostic) -> Vec<&DiagnosticSpan> {
    let mut own = Vec::from_iter(&error.spans);
    own.sort_by_key(|span| !span.is_primary);
    let outwards = |span| {
        std::iter::successors(Some(span), |it: &&DiagnosticSpan| Some(&it.expansion.as_ref()?.span))
    };
    own.into_iter().flat_map(outwards).chain(error.children.iter().flat_map(spans)).collect()
}

fn tell_of_edits(program: &Program, dropped: &Dropped) {
    for file in &program.edited {
        let (name, module) = (text::path(file), file.file_stem().unwrap_or_default().display());
        match dropped.get(&format!("mod {module}")) {
            Some(error) => log::warning(&format!("{name} has your edits and does not compile, so its targets are left out: {error}")),
            None if !program.has(file) => log::note(format_args!("{name} has your edits, and is no longer used, since its items have left the API.")),
            None => log::note(format_args!("{name} has your edits, and so does not follow the API. To have it written anew, delete it.")),
        }
    }
}
