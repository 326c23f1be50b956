//! Changes the compiler's command in a build that counts lines, so that no line of the user's is left out.

use super::{flags, linkage};
use anyhow::Result;
use object::read::archive::ArchiveFile;
use object::ReadCache;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// Makes the changes that these arguments need.
pub fn adjust(words: &mut Vec<OsString>) -> Result<()> {
    let after = |flag| flags::value(words, flag).cloned();
    let Some(folder) = after("--out-dir").map(PathBuf::from) else { return Ok(()) };
    if after("--crate-name").is_some_and(|name| name == *linkage::CRATE.replace('-', "_")) {
        for word in words.iter_mut().filter(|it| Path::new(it).ends_with("src/lib.rs")) {
            *word = with_closures(word.as_ref(), &folder)?.into();
        }
    } else if after("--crate-type").is_some_and(|kind| kind == "bin") {
        let folders = words.iter().filter_map(|word| word.to_str()?.strip_prefix("dependency="));
        let files = folders.flat_map(fs::read_dir).flatten().flatten().map(|it| it.path());
        let libraries = files.filter(|file| file.extension().is_some_and(|it| it == "rlib"));
        let symbols =
            Vec::from_iter(libraries.flat_map(|file| records_in(&file).unwrap_or_default()));
        words.extend(symbols.iter().map(|name| format!("-Clink-arg=-Wl,-u,{name}").into()));
    }
    Ok(())
}

/// The compiler counts nothing in a function that another crate's macro defines, but it does count a closure whose
/// body is the user's. So this writes a copy of the source of `fuzz_target!` which puts the body into one.
fn with_closures(source: &Path, folder: &Path) -> Result<PathBuf> {
    let (text, copy) = (fs::read_to_string(source)?, folder.join("fuzz_target_in_closures.rs"));
    let wrapped = "(move || $body)()";
    fs::write(&copy, text.replace("$body", wrapped).replace(&format!("{wrapped}:"), "$body:"))?;
    // Cargo would take a newer file for an edit.
    File::options().write(true).open(&copy)?.set_modified(source.metadata()?.modified()?)?;
    Ok(copy)
}

/// A symbol of each object in a library that has a map of lines. The linker takes only the objects that are asked
/// for, and a target that calls nothing but generic code asks for none.
fn records_in(library: &Path) -> Result<Vec<String>> {
    let (data, mut by_member) = (ReadCache::new(File::open(library)?), BTreeMap::new());
    for symbol in ArchiveFile::parse(&data)?.symbols()?.into_iter().flatten().flatten() {
        if symbol.name().starts_with(b"__covrec_") {
            by_member.entry(symbol.offset().0).or_insert(symbol.name());
        }
    }
    Ok(by_member.into_values().map(|name| String::from_utf8_lossy(name).into()).collect())
}
