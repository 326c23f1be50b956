//! Reads `[package.metadata.fuzzpath]`, and places each mistake at its line.

use super::entry_point;
use super::package::Target;
use super::settings::{CaughtPanics, Settings};
use crate::base::spelling::{did_you_mean, likeliest};
use crate::base::{text, units};
use anyhow::{anyhow, Context, Result};
use clap::ValueEnum;
use std::path::Path;
use std::time::Duration;
use toml_edit::{Document, Item, Key, TableLike, Value};

const TABLE: &str = "fuzzpath";
const TARGETS: &str = "targets";
const NAMES: [&str; 8] = [
    "dict",
    "max-len",
    "timeout",
    "memory-limit",
    "sanitizer",
    "caught-panics",
    "exclude-from-coverage",
    "confine",
];
/// The targets that `hunt` writes make small calls, so one that takes this long is at fault.
const HUNTED_TIMEOUT: Duration = Duration::from_secs(2);

/// What the manifest says of a target. A mistake in any target's settings is an error.
pub fn settings(target: Target) -> Result<Settings> {
    let project = target.project;
    let manifest = project.manifest();
    let name = text::path(&manifest);
    let source =
        std::fs::read_to_string(&manifest).with_context(|| format!("cannot read {name}"))?;
    let targets: Vec<&str> = project.targets().map(|target| target.name).collect();
    let usual = Settings {
        timeout: target.is_hunted().then_some(HUNTED_TIMEOUT),
        caught_panics: target.is_hunted().then_some(CaughtPanics::Ignore),
        is_confined: target.is_hunted() || entry_point::asks_for_confinement(target.source()),
        ..Settings::default()
    };
    let reader = Reader { folder: &project.folder, targets: &targets, usual };
    reader.read(&source, target.name).map_err(|mistake| {
        let line = source.bytes().take(mistake.at).filter(|&byte| byte == b'\n').count() + 1;
        anyhow!("{name}:{line}: {}", mistake.message)
    })
}

/// What is wrong, then what to do, and the offset in the manifest where it is.
#[derive(Debug)]
struct Mistake {
    at: usize,
    message: String,
}

impl Mistake {
    fn at(key: &Key, message: String) -> Self {
        Self { at: key.span().map_or(0, |span| span.start), message }
    }
}

struct Reader<'a> {
    /// What the paths of dictionaries start from.
    folder: &'a Path,
    targets: &'a [&'a str],
    /// What holds where the manifest says nothing.
    usual: Settings,
}

impl Reader<'_> {
    fn read(&self, source: &str, target: &str) -> Result<Settings, Mistake> {
        let manifest = Document::parse(source).map_err(|error| Mistake {
            at: error.span().map_or(0, |span| span.start),
            message: format!("{}\nCheck that `cargo build` works there.", error.message()),
        })?;
        let mut defaults = self.usual.clone();
        let Some(table) = our_table(&manifest)? else { return Ok(defaults) };
        for (key, item) in entries(table).filter(|(key, _)| key.get() != TARGETS) {
            self.set(&mut defaults, key, item)?;
        }
        let Some((key, tables)) = table.get_key_value(TARGETS) else { return Ok(defaults) };
        let mut wanted = None;
        for (name, own) in entries(as_table(key, tables)?) {
            self.check_target(name)?;
            let mut settings = defaults.clone();
            for (key, item) in entries(as_table(name, own)?) {
                self.set(&mut settings, key, item)?;
            }
            wanted = wanted.or((name.get() == target).then_some(settings));
        }
        Ok(wanted.unwrap_or(defaults))
    }

    fn check_target(&self, key: &Key) -> Result<(), Mistake> {
        let name = key.get();
        if self.targets.contains(&name) {
            return Ok(());
        }
        let guess = did_you_mean(name, self.targets.iter().copied());
        let choices = self.targets.join(", ");
        let message = format!("there is no target named `{name}`\n{guess}Name one of: {choices}");
        Err(Mistake::at(key, message))
    }

    fn set(&self, settings: &mut Settings, key: &Key, item: &Item) -> Result<(), Mistake> {
        let name = key.get();
        let refusal = |advice: String| {
            let value = item.as_value().and_then(|value| scalar(value).ok());
            let value = value.map_or("what it is here".to_owned(), |text| format!("`{text}`"));
            let (first, rest) = advice.split_at(1);
            Mistake::at(key, format!("`{name}` cannot be {value}\n{}{rest}.", first.to_uppercase()))
        };
        let one = || item.as_value().map_or_else(|| Err(ONE_VALUE.to_owned()), scalar);
        let outcome = match name {
            "dict" => list(item).map(|files| {
                settings.dictionaries = files.iter().map(|file| self.folder.join(file)).collect()
            }),
            "max-len" => one()
                .and_then(|text| units::input_len(&text))
                .map(|len| settings.max_len = Some(len)),
            "timeout" => one()
                .and_then(|text| units::duration(&text))
                .map(|time| settings.timeout = Some(time)),
            "memory-limit" => one()
                .and_then(|text| units::memory(&text))
                .map(|bytes| settings.memory_limit = Some(bytes)),
            "sanitizer" => choice(item).map(|sanitizer| settings.sanitizer = Some(sanitizer)),
            "caught-panics" => choice(item).map(|panics| settings.caught_panics = Some(panics)),
            "exclude-from-coverage" => list(item).map(|names| {
                settings.excluded_crates =
                    names.iter().map(|name| name.replace('-', "_")).collect();
                settings.excluded_crates.sort();
            }),
            "confine" => (item.as_bool().map(|is_on| settings.is_confined = is_on))
                .ok_or_else(|| "write true or false, without quotes".to_owned()),
            _ => return Err(Mistake::at(key, self.unknown_setting(name, item))),
        };
        outcome.map_err(refusal)
    }

    fn unknown_setting(&self, name: &str, item: &Item) -> String {
        let targets = self.targets.iter().copied();
        let advice = match likeliest(name, targets.chain([TARGETS])) {
            Some(guess) if item.is_table_like() => {
                let target = if guess == TARGETS { "NAME" } else { guess };
                format!("Did you mean `[package.metadata.{TABLE}.{TARGETS}.{target}]`?")
            }
            _ => format!(
                "{}The settings are: {}",
                did_you_mean(&name.to_lowercase(), NAMES),
                NAMES.join(", ")
            ),
        };
        format!("there is no setting named `{name}`\n{advice}")
    }
}

/// `[package.metadata.fuzzpath]`. Other tools have tables there too, so only a near miss is refused.
fn our_table<'a>(manifest: &'a Document<&str>) -> Result<Option<&'a dyn TableLike>, Mistake> {
    let metadata = manifest.get("package").and_then(|package| package.get("metadata"));
    let mut ours = None;
    for (key, item) in metadata.and_then(Item::as_table_like).into_iter().flat_map(entries) {
        let name = key.get();
        let plain = name.to_lowercase();
        if name == TABLE {
            ours = Some(as_table(key, item)?);
        } else if strsim::osa_distance(plain.trim_start_matches("cargo-"), TABLE) <= 1 {
            let message = format!(
                "nothing reads `[package.metadata.{name}]`\nDid you mean `[package.metadata.{TABLE}]`?"
            );
            return Err(Mistake::at(key, message));
        }
    }
    Ok(ours)
}

fn entries(table: &dyn TableLike) -> impl Iterator<Item = (&Key, &Item)> {
    table.iter().filter_map(|(name, _)| table.get_key_value(name))
}

fn as_table<'a>(key: &Key, item: &'a Item) -> Result<&'a dyn TableLike, Mistake> {
    item.as_table_like().ok_or_else(|| {
        let message = format!(
            "`{}` is not a table\nWrite settings under `[package.metadata.{TABLE}]` or `[package.metadata.{TABLE}.{TARGETS}.NAME]`.",
            key.get()
        );
        Mistake::at(key, message)
    })
}

const ONE_VALUE: &str = "write one number, or one value in quotes";

/// A value as it would be written on the command line.
fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.value().clone()),
        Value::Integer(number) => Ok(number.value().to_string()),
        Value::Float(number) => Ok(number.value().to_string()),
        Value::Boolean(is_true) => Ok(is_true.value().to_string()),
        _ => Err(ONE_VALUE.to_owned()),
    }
}

fn list(item: &Item) -> Result<Vec<&str>, String> {
    let names: Option<Vec<&str>> = match item.as_array() {
        Some(values) => values.iter().map(Value::as_str).collect(),
        None => item.as_str().map(|name| vec![name]),
    };
    names
        .filter(|names| !names.contains(&""))
        .ok_or_else(|| "write a name in quotes, or a list of them; [] is none".to_owned())
}

fn choice<T: ValueEnum>(item: &Item) -> Result<T, String> {
    let text = item.as_str().unwrap_or_default();
    T::from_str(text, true).map_err(|_| {
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        let names: Vec<String> = values
            .filter(|value| !value.is_hide_set())
            .map(|value| value.get_name().to_owned())
            .collect();
        let guess = did_you_mean(text, names.iter().map(String::as_str));
        format!("{guess}Write one of \"{}\"", names.join("\", \""))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::settings::Sanitizer;
    use std::time::Duration;

    fn read(source: &str, target: &str) -> Result<Settings, Mistake> {
        let targets = ["parse", "print"];
        Reader { folder: "/fuzz".as_ref(), targets: &targets, usual: Settings::default() }
            .read(source, target)
    }

    #[test]
    fn a_targets_own_table_overrides_the_defaults_wherever_it_stands() {
        let source = r#"
            [package.metadata.fuzzpath.targets]
            parse = { dict = [], timeout = 1.5, sanitizer = "none" }
            [package.metadata.fuzzpath]
            dict = "a.dict"
            timeout = "10 min"
            max-len = 4_096
            sanitizer = "address"
            exclude-from-coverage = ["serde-json", "log"]
        "#;
        let defaults = Settings {
            dictionaries: vec!["/fuzz/a.dict".into()],
            timeout: Some(Duration::from_secs(600)),
            max_len: Some(4096),
            sanitizer: Some(Sanitizer::Address),
            excluded_crates: vec!["log".into(), "serde_json".into()],
            ..Settings::default()
        };
        assert_eq!(read(source, "print").unwrap(), defaults);
        let own = Settings {
            dictionaries: Vec::new(),
            timeout: Some(Duration::from_millis(1500)),
            sanitizer: Some(Sanitizer::None),
            ..defaults
        };
        assert_eq!(read(source, "parse").unwrap(), own);
    }

    #[test]
    fn any_value_of_any_setting_is_taken_or_refused_at_its_line() {
        let values =
            ["''", "'é'", "0", "-0.0", "nan", "inf", "1e300", "[]", "[[]]", "{}", "1979-05-27"];
        for (name, value) in NAMES.iter().flat_map(|name| values.map(|value| (name, value))) {
            let start = "[package.metadata.fuzzpath]\n";
            if let Err(mistake) = read(&format!("{start}{name} = {value}"), "parse") {
                assert!(mistake.at == start.len() && mistake.message.contains(name), "{mistake:?}");
            }
        }
    }

    #[test]
    fn a_mistake_is_placed_and_comes_with_advice() {
        for (line, advice) in [
            ("fuzzpath.max_len = 5", "Did you mean `max-len`?"),
            ("fuzzpath.dictionary = 'a'", "Did you mean `dict`?"),
            ("fuzzpath.targets.prase.timeout = 1", "Did you mean `parse`?"),
            ("fuzzpath.targets.print.timeuot = 1", "Did you mean `timeout`?"),
            ("fuzzpath.parse.timeout = 1", "`[package.metadata.fuzzpath.targets.parse]`"),
            ("fuzzpath.target.parse.timeout = 1", "`[package.metadata.fuzzpath.targets.NAME]`"),
            ("cargo-fuzzpath.timeout = 1", "Did you mean `[package.metadata.fuzzpath]`?"),
            ("fuzzpath.targets = ['parse']", "`targets` is not a table"),
            ("fuzzpath.sanitizer = 'adress'", "Did you mean `address`?"),
            (
                "fuzzpath.caught-panics = true",
                "cannot be `true`\nWrite one of \"fail\", \"ignore\"",
            ),
            ("fuzzpath.memory-limit = 2048", "give a unit"),
            ("fuzzpath.timeout = -1", "Write a duration"),
            ("fuzzpath.max-len = '1G'", "to 64MiB"),
            ("fuzzpath.dict = [1]", "a name in quotes"),
        ] {
            let start = "[package.metadata]\n";
            let mistake = read(&format!("{start}{line}"), "parse").unwrap_err();
            assert!(mistake.at >= start.len() && mistake.message.contains(advice), "{mistake:?}");
        }
    }
}
