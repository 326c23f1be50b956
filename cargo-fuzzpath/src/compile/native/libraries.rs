//! The native libraries that build scripts link, and whether their code gives coverage.

use crate::compile::account::{package_name, Account};
use crate::compile::{linkage, scan};
use cargo_metadata::BuildScript;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

/// Parts of the platform, which nobody expects to guide a search.
const PLATFORM: &str = "atomic c c++ c++abi dl gcc gcc_eh gcc_s m pthread rt stdc++ unwind util";

/// Every instrumented object names a callback.
const INSTRUMENTED: &str = "__sanitizer_cov_";
/// Compilers sign an object, and assemblers do not.
const COMPILED: [&str; 2] = ["GCC: (", "clang version"];

/// A library that is not Rust.
#[derive(Clone)]
pub struct Library {
    pub name: String,
    /// Nothing for one of the system's.
    file: Option<PathBuf>,
}

/// Those that are linked into a build's targets, but for those of `excluded` crates.
pub fn libraries(account: &Account, triple: &str, excluded: &[String]) -> Vec<Library> {
    let is_wanted = |script: &&BuildScript| {
        let package = package_name(&script.package_id);
        script.out_dir.iter().any(|folder| folder == triple)
            && package != linkage::CRATE
            && !excluded.contains(&package.replace('-', "_"))
    };
    let mut all = Vec::new();
    for script in account.scripts.iter().filter(is_wanted) {
        all.extend(script.linked_libs.iter().map(|order| Library::find(order.as_str(), script)));
    }
    all.retain(|library| PLATFORM.split(' ').all(|name| name != library.name));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all.dedup_by(|a, b| a.name == b.name);
    all
}

impl Library {
    /// An order is `[KIND=]NAME[:RENAME]`, and a folder `[KIND=]PATH`.
    fn find(order: &str, script: &BuildScript) -> Self {
        let name = order.rsplit(['=', ':']).next().unwrap_or(order);
        let mut files = [format!("lib{name}.so"), format!("lib{name}.a"), name.to_owned()];
        files.rotate_left(order.starts_with("static").into());
        let folders = script.linked_paths.iter().map(|path| match path.as_str().split_once('=') {
            Some((kind, folder)) if !kind.contains('/') => Path::new(folder),
            _ => path.as_std_path(),
        });
        let mut candidates = folders.flat_map(|folder| files.iter().map(|file| folder.join(file)));
        Self { name: name.to_owned(), file: candidates.find(|file| file.is_file()) }
    }

    /// Whether any of its code is instrumented.
    pub fn has_coverage(&self) -> bool {
        let holds = |file| scan::holds(BufReader::new(File::open(file)?), INSTRUMENTED);
        self.file.as_ref().is_some_and(|file| holds(file).unwrap_or(false))
    }

    /// Whether any of its compiled code is not instrumented.
    pub fn lacks_coverage(&self) -> bool {
        self.file.as_ref().is_none_or(|file| has_plain_code(file).unwrap_or(true))
    }
}

fn has_plain_code(library: &Path) -> io::Result<bool> {
    let (mut file, mut magic) = (BufReader::new(File::open(library)?), [0; 8]);
    file.read_exact(&mut magic)?;
    if magic != *b"!<arch>\n" {
        return Ok(!scan::holds(file, INSTRUMENTED)?);
    }
    // Each member has a header that gives its size, and is padded to an even one.
    let (mut header, mut member) = ([0; 60], Vec::new());
    while file.read_exact(&mut header).is_ok() {
        let size = String::from_utf8_lossy(&header[48..58]).trim().parse::<u64>();
        member.clear();
        let size = size.map_err(io::Error::other)?.next_multiple_of(2);
        file.by_ref().take(size).read_to_end(&mut member)?;
        let holds = |text| scan::holds(&member[..], text).unwrap_or(false);
        if !holds(INSTRUMENTED) && COMPILED.into_iter().any(holds) {
            return Ok(true);
        }
    }
    Ok(false)
}
