//! What the user should know of a binary before a search with it.

use super::job::SearchOptions;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::compile::Binary;
use crate::project::Target;
use console::style;

/// Names a dictionary that nobody asked for, and the code that cannot guide the search.
pub fn tell(target: Target, binary: &Binary, options: SearchOptions) {
    if let Some(file) = target.dictionaries().next().filter(|_| options.dictionaries.is_empty()) {
        log::note(format_args!("Using the dictionary {}", text::path(&file)));
    }
    let libraries = binary.libraries_without_coverage();
    if !libraries.is_empty() {
        log::note(format_args!(
            "{}: native code in `{}` gives no coverage, so it does not guide the search.\n  \
             C code that a build script compiles with $CC does, if clang is installed, takes it, and CC names no other compiler.",
            style("note").cyan().bold().for_stderr(),
            harmless(&libraries.join("`, `"))
        ));
    }
}
