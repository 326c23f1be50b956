//! A wrapper for the compiler that spares the tests from building one dependency over and over.
//!
//! Each kind of build has a folder of its own, and each project a new copy of the harness, which cargo takes for
//! changed. `support.rs` compiles this file as a program. The code under test is never cached.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, io};

/// The file of an entry that holds what the compiler said.
const MESSAGES: &str = "messages";

pub fn main() -> io::Result<ExitCode> {
    let words = Vec::from_iter(env::args().skip(1));
    let mut compiler = Command::new(&words[0]);
    compiler.args(&words[1..]);
    let Some((folder, suffix, entry)) = places(&words) else {
        return Err(std::os::unix::process::CommandExt::exec(&mut compiler));
    };
    if entry.exists() {
        for file in files_in(&entry).iter().filter(|it| !it.ends_with(MESSAGES)) {
            let copy = folder.join(file.file_name().unwrap());
            // It may be linked to a program that is running.
            let _ = fs::remove_file(&copy);
            fs::copy(file, copy)?;
        }
        return io::stderr()
            .write_all(&fs::read(entry.join(MESSAGES))?)
            .map(|()| ExitCode::SUCCESS);
    }
    let output = compiler.output()?;
    io::stderr().write_all(&output.stderr)?;
    let mut made = files_in(&folder);
    made.retain(|it| it.file_stem().unwrap().to_string_lossy().ends_with(suffix));
    let reads_generated_code = |file: &PathBuf| {
        file.extension().is_some_and(|it| it == "d")
            && fs::read_to_string(file).is_ok_and(|it| it.contains("OUT_DIR"))
    };
    if output.status.success() && !made.iter().any(reads_generated_code) {
        let draft = entry.with_extension(std::process::id().to_string());
        fs::create_dir_all(&draft)?;
        fs::write(draft.join(MESSAGES), &output.stderr)?;
        made.iter()
            .try_for_each(|it| fs::copy(it, draft.join(it.file_name().unwrap())).map(drop))?;
        fs::rename(&draft, entry).or_else(|_| fs::remove_dir_all(draft))?;
    }
    Ok(u8::from(!output.status.success()).into())
}

/// The folder of the output, the end of its names, and its entry in the cache, if it is to have one.
fn places(words: &[String]) -> Option<(PathBuf, &str, PathBuf)> {
    let after = |flag: &str| words.iter().skip_while(|it| *it != flag).nth(1);
    let suffix = words.iter().find_map(|it| it.strip_prefix("extra-filename="))?;
    let (package, mut hasher) = (env::var("CARGO_MANIFEST_DIR").ok()?, DefaultHasher::new());
    if after("--crate-name")? == "fuzzpath" {
        files_in(&Path::new(&package).join("src"))
            .iter()
            .for_each(|it| fs::read(it).ok().hash(&mut hasher));
    } else if !package.contains("/registry/src/") || after("-l").is_some() {
        return None;
    }
    for pair in words.windows(2) {
        match (pair[0].as_str(), pair[1].split_once('=')) {
            ("--out-dir" | "-L", _) => {}
            ("--extern", Some((name, file))) => (name, fs::read(file).ok()).hash(&mut hasher),
            _ => pair[1].hash(&mut hasher),
        }
    }
    (&words[0], env::var_os("RUSTC_BOOTSTRAP")).hash(&mut hasher);
    let entry = env::current_exe().ok()?.with_file_name(format!("{:x}", hasher.finish()));
    Some((after("--out-dir")?.into(), suffix, entry))
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut files =
        Vec::from_iter(entries.flat_map(|it| if it.is_dir() { files_in(&it) } else { vec![it] }));
    files.sort();
    files
}
