//! The page of commands agrees with `--help`.

use crate::support::{repository, Sandbox};
use std::collections::BTreeSet;

fn help(command: &str) -> String {
    Sandbox::empty().run(&format!("{command} --help")).exits(0).stdout
}

fn page() -> String {
    std::fs::read_to_string(repository().join("docs/commands.md")).unwrap()
}

/// The commands that `--help` lists.
pub fn commands() -> BTreeSet<String> {
    let help = help("");
    let lines =
        help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["help", ""].contains(name)).map(String::from).collect()
}

/// The words in a text that are options of ours: `-x` and `--long`, but not the binary's `-flag`.
fn options(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
    let is_option = |word: &&str| match word.as_bytes() {
        [b'-', b'-', first, ..] | [b'-', first] => first.is_ascii_alphabetic(),
        _ => false,
    };
    words.filter(is_option).map(String::from).collect()
}

#[test]
fn the_page_lists_exactly_the_commands() {
    let page = page();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with('|'))
        .take_while(|line| line.starts_with('|'));
    let listed = rows.filter_map(|row| row.strip_prefix("| `")?.split([' ', '`']).next());
    assert_eq!(listed.map(String::from).collect::<BTreeSet<_>>(), commands());
}

#[test]
fn the_page_names_every_option_and_no_others() {
    let (documented, mut real) = (options(&page()), BTreeSet::new());
    for command in commands() {
        for line in help(&command).lines().map(str::trim_start).filter(|line| line.starts_with('-'))
        {
            let spellings = options(line.split("  ").next().unwrap());
            let is_documented = spellings.is_empty() || !spellings.is_disjoint(&documented);
            assert!(is_documented, "the page lacks {spellings:?} of `{command}`");
            real.extend(spellings);
        }
    }
    // This one is the compiler's.
    real.insert("--cfg".to_owned());
    assert_eq!(Vec::from_iter(documented.difference(&real)), [""; 0], "these are not in --help");
}
