//! The manual agrees with `--help`, and its links lead somewhere.

use crate::support::{repository, Sandbox};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The pages that describe the options. The others also name those of other programs.
const REFERENCE: [&str; 20] = [
    "binary",
    "building",
    "campaigns",
    "changes",
    "commands",
    "comparing",
    "completions",
    "confinement",
    "corpus",
    "coverage",
    "failures",
    "files",
    "hunting",
    "json",
    "known",
    "paths",
    "regressions",
    "running",
    "sanitizers",
    "settings",
];

fn help(command: &str) -> String {
    Sandbox::empty().run(&format!("{command} --help")).exits(0).stdout
}

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(format!("docs/{name}.md"))).unwrap()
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
    let page = page("commands");
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with('|'))
        .take_while(|line| line.starts_with('|'));
    let listed = rows.filter_map(|row| row.strip_prefix("| `")?.split([' ', '`']).next());
    assert_eq!(listed.map(String::from).collect::<BTreeSet<_>>(), commands());
}

#[test]
fn the_reference_pages_name_every_option_and_no_others() {
    let (documented, mut real) = (options(&REFERENCE.map(page).concat()), BTreeSet::new());
    for command in commands() {
        for line in help(&command).lines().map(str::trim_start).filter(|line| line.starts_with('-'))
        {
            let spellings = options(line.split("  ").next().unwrap());
            let is_documented = spellings.is_empty() || !spellings.is_disjoint(&documented);
            assert!(is_documented, "the pages lack {spellings:?} of `{command}`");
            real.extend(spellings);
        }
    }
    // This one is the compiler's.
    real.insert("--cfg".to_owned());
    assert_eq!(Vec::from_iter(documented.difference(&real)), [""; 0], "these are not in --help");
}

/// The lines of a page that are outside its blocks of code.
fn prose(file: &Path) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    text.split("\n```").step_by(2).flat_map(str::lines).map(String::from).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(file: &Path) -> Vec<String> {
    let anchor = |line: &String| {
        let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
        let heading = heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        Some(heading.replace(' ', "-"))
    };
    prose(file).iter().filter_map(anchor).collect()
}

fn links(file: &Path) -> Vec<String> {
    let text = prose(file).join("\n");
    text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0.to_owned()).collect()
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(repository().join("docs")).unwrap().map(|it| it.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|it| it == "md")).collect()
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let (mut checked, mut broken) = (0, Vec::new());
    for file in
        pages().into_iter().chain(["README.md", "CHANGELOG.md"].map(|it| repository().join(it)))
    {
        for link in links(&file).into_iter().filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let goal = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            if !goal.exists() || !anchor.is_empty() && !anchors(&goal).contains(&anchor.into()) {
                broken.push(format!("{}: {link}", file.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 50 && broken.is_empty(), "of {checked} links, these are broken: {broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let links = links(&repository().join("README.md"));
    for page in pages() {
        let link = page.strip_prefix(repository()).unwrap().display().to_string();
        assert!(links.contains(&link), "the README lacks {link}");
    }
}
