//! Large corpora and large targets, made on demand and kept in the work folder.

use crate::files;
use crate::suite::{Project, Suite};
use anyhow::Result;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

/// A folder of `size` different scraps of Markdown, each 8 to 71 bytes and a serial number.
pub fn corpus(work: &Path, size: usize) -> Result<PathBuf> {
    const ALPHABET: &[u8] = b"\n\n\n   \t#*_`~-+=>|[]()<!&;:\\\"1.ab";
    let folder = work.join(format!("generated/corpus-{size}"));
    if !folder.exists() {
        let partial = folder.with_extension("partial");
        fs::create_dir_all(&partial)?;
        for serial in 0..size {
            let random = |position: usize| {
                let mut hasher = DefaultHasher::new();
                (serial, position).hash(&mut hasher);
                hasher.finish() as usize
            };
            let letter = |position| ALPHABET[random(position) % ALPHABET.len()];
            let mut text: Vec<u8> = (1..=8 + random(0) % 64).map(letter).collect();
            text.extend(serial.to_string().bytes());
            fs::write(partial.join(format!("{serial:040x}")), text)?;
        }
        fs::rename(partial, &folder)?;
    }
    Ok(folder)
}

/// Edges in each generated function.
const ARMS: usize = 100;

/// How many of the functions an input can reach.
const REACHABLE: usize = 5;

pub const REACHABLE_EDGES: usize = REACHABLE * ARMS;

pub fn target_name(edges: usize) -> String {
    format!("edges_{edges}")
}

/// A project with one target of about each size.
pub fn project(work: &Path, sizes: &[usize]) -> Result<Project> {
    let source = work.join("generated/edges");
    // The added suite's lock file, so that libfuzzer-sys is the same and already built.
    let lock = files::read(&Suite::Added.project().source.join("Cargo.lock"))?;
    files::refresh(&source.join("Cargo.lock"), &lock)?;
    let mut manifest = String::from(MANIFEST);
    for &edges in sizes {
        let name = target_name(edges);
        let path = format!("fuzz_targets/{name}.rs");
        files::refresh(&source.join(&path), target(edges).as_bytes())?;
        manifest += &format!("\n[[bin]]\nname = \"{name}\"\npath = \"{path}\"\n");
    }
    files::refresh(&source.join("Cargo.toml"), manifest.as_bytes())?;
    Ok(Project { name: "edges".into(), source })
}

const MANIFEST: &str = r#"[package]
name = "edges"
version = "0.0.0"
edition = "2021"

[package.metadata]
cargo-fuzz = true

[workspace]

[dependencies]
libfuzzer-sys = { version = "0.4", features = ["arbitrary-derive"] }
"#;

/// Many instances of one generic `match` are quick to compile. Each arm calls a different
/// function, and each instance holds a different number, so the optimizer can merge nothing.
fn target(edges: usize) -> String {
    let count = edges / ARMS;
    let arms: String =
        (2..ARMS).map(|arm| format!("        {arm} => leaf::<{arm}>(),\n")).collect();
    let table: String = (0..count).map(|index| format!("    fork::<{index}>,\n")).collect();
    format!(
        "#![no_main]
use std::hint::black_box;

#[inline(never)]
fn leaf<const N: usize>() {{
    black_box(N);
}}

fn fork<const N: usize>(byte: u8) -> usize {{
    match byte {{
{arms}        _ => {{}}
    }}
    N
}}

static FORKS: [fn(u8) -> usize; {count}] = [
{table}];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {{
    if let [index, byte, ..] = *data {{
        black_box(black_box(&FORKS)[usize::from(index) % {REACHABLE}](byte));
    }}
}});
"
    )
}
