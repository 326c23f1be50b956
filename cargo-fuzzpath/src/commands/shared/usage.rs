//! Parses the command line, and helps with mistakes in it.

use crate::common::escape::harmless;
use crate::report::Output;
use clap::error::{ContextKind, ContextValue};
use clap::Parser;
use serde_json::json;
use std::ffi::OsString;

/// Parses the command line, whether cargo passed it on or the binary was called by its own name.
/// After a mistake or a request for help, it exits.
pub fn parse<Cli: Parser>() -> Cli {
    let arguments =
        std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "fuzzpath");
    let words: Vec<OsString> = arguments.map(|(_, word)| word).collect();
    Cli::try_parse_from(&words).unwrap_or_else(|mut error| {
        let reorder = |flag| format!("flags in libFuzzer's form go last, after `--`: `-- {flag}`");
        if let Some(tip) = misplaced_flag(&words).map(reorder).or_else(|| foreign_tip(&words)) {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        suggest_full_name(&mut error, &Cli::command());
        let mut own_words = words.iter().take_while(|&word| word != "--");
        if error.use_stderr() && own_words.any(|word| word == "--json") {
            report_as_json(&error);
        }
        let refusal =
            error.print().and_then(|()| std::io::Write::flush(&mut std::io::stdout())).err();
        if let Some(cause) = refusal.filter(|it| it.kind() != std::io::ErrorKind::BrokenPipe) {
            Output::Text.error(&anyhow::anyhow!("cannot write the output: {cause}"));
            std::process::exit(crate::base::Outcome::CouldNotDoTheJob as i32);
        }
        std::process::exit(error.exit_code())
    })
}

/// A script learns of a mistake in the command line as of any other error.
fn report_as_json(error: &clap::Error) {
    let text = error.render().to_string();
    let (message, help) = text.split_once("\n\n").unwrap_or((&text, ""));
    let message = message.trim_start_matches("error: ").trim();
    Output::Json.object("error", json!({"message": message, "help": help.trim()}));
}

/// For a misspelt command, clap would suggest an alias of one letter.
fn suggest_full_name(error: &mut clap::Error, command: &clap::Command) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) else {
        return;
    };
    let names = command.get_subcommands().map(clap::Command::get_name);
    let closest = names.map(|name| (strsim::osa_distance(typed, name), name)).min();
    if let Some((..=1, name)) = closest {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(name.to_owned()));
    }
}

/// A word such as `-runs=10` that comes before `--`.
fn misplaced_flag(words: &[OsString]) -> Option<String> {
    let is_flag = |word: &&str| {
        word.split_once('=').is_some_and(|(name, _)| {
            name.len() > 3 && name.starts_with('-') && !name.starts_with("--")
        })
    };
    words
        .iter()
        .filter_map(|word| word.to_str())
        .take_while(|&word| word != "--")
        .find(is_flag)
        .map(harmless)
}

/// What to do instead, if the words hold an option that only cargo-fuzz's command of that name has.
fn foreign_tip(words: &[OsString]) -> Option<String> {
    const TIPS: &[(&str, &[&str], &str)] = &[
        (
            "tmin",
            &["-r", "--runs"],
            "`tmin` stops when nothing simpler fails; bound it with --time",
        ),
        ("coverage", &["--llvm-path"], "`coverage` needs no LLVM tools; leave --llvm-path out"),
        ("coverage", &["-j", "--jobs"], "`coverage` runs one job; leave that option out"),
    ];
    let names = Vec::from_iter(words.iter().filter_map(|word| word.to_str()?.split('=').next()));
    let applies = |(command, options, _): &&(&str, &[&str], &str)| {
        names.iter().any(|&name| name == *command || name == "cov" && *command == "coverage")
            && options.iter().any(|option| names.contains(option))
    };
    TIPS.iter().find(applies).map(|(.., tip)| tip.to_string())
}
