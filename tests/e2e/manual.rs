//! The page of commands agrees with `--help`.

use crate::support::Sandbox;
use std::collections::BTreeSet;

fn help(command: &str) -> String {
    Sandbox::empty().run(&format!("{command} --help")).exits(0).stdout
}

/// The commands that `--help` lists.
pub fn commands() -> BTreeSet<String> {
    let help = help("");
    let lines =
        help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["help", ""].contains(name)).map(String::from).collect()
}
