//! `--json` still prints every type, field and value that a release's manual named.

use super::releases;
use serde_json::Value;
use std::collections::BTreeSet;

/// Adds all that a line of `json.txt` could say of a value, and of those inside it.
fn describe(path: &str, value: &Value, facts: &mut BTreeSet<String>) {
    let kinds: &[&str] = match value {
        Value::Null => &["null", "string or null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["number"],
        Value::String(text) if text.starts_with('/') => &["absolute path", "string"],
        Value::String(_) => &["string", "string or null"],
        Value::Array(items) => {
            items.iter().for_each(|item| describe(&format!("{path}[]"), item, facts));
            &["array"]
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| describe(&format!("{path}.{name}"), it, facts));
            &["object"]
        }
    };
    facts.extend(kinds.iter().map(|kind| format!("{path}: {kind}")));
    facts.insert(format!("{path} = {value}"));
}

#[test]
fn every_type_has_its_fields_and_every_enumerated_value_is_printed() {
    for release in releases() {
        let project = release.project();
        for (command, promised) in release.sections("json.txt") {
            let (ran, mut facts) = (project.paste(&command), BTreeSet::new());
            // A line with nothing under it prepares files for the next.
            assert!(!promised.is_empty() || ran.code == Some(0), "{command}\n{ran}");
            for line in ran.stdout.lines() {
                let object: Value = serde_json::from_str(line).expect(line);
                describe(object["type"].as_str().expect(line), &object, &mut facts);
            }
            let lost = Vec::from_iter(promised.iter().filter(|&fact| !facts.contains(fact)));
            assert!(lost.is_empty(), "`{command}` no longer gives {lost:#?}\n{ran}");
        }
    }
}
