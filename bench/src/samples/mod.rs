//! Small valid files for a race to start from, such as a user would have to hand.

mod bmp;
mod elf;
mod packet;
mod png;
mod webp;

use crate::files;
use crate::suite::{self, Suite, SuiteTarget};
use anyhow::Result;
use miniz_oxide::deflate::compress_to_vec_zlib;
use std::path::PathBuf;

const DOCUMENTS: [&str; 3] = [
    "[package]\nname = \"sample\" # a comment\nversion = \"0.1.0\"\npublish = false\n\n\
     [dependencies]\nlog = { version = \"0.4\", features = [\"std\", 'kv'] }\n",
    "port = 8_080\nmask = 0xff\nratio = -1.5e3\nsince = 2001-02-03T04:05:06Z\n\
     owner.name = \"A\\tB \\u00e9\"\n",
    "[[shelf.box]]\nsizes = [[1, 2], [3.5]]\n\n[[shelf.box]]\nnote = \"\"\"\ntwo\nlines\"\"\"\n",
];

/// The options of the `samples` subcommand.
#[derive(clap::Args)]
pub struct Args {
    /// Each target's files go to SUITE/NAME in this folder
    folder: PathBuf,
}

/// Writes every target's samples.
pub fn run(args: &Args) -> Result<()> {
    for target in suite::select(&Suite::ALL, &[])? {
        files::write_inputs(&args.folder.join(target.to_string()), &of(&target))?;
    }
    Ok(())
}

/// A target's samples. Most targets have none.
pub fn of(target: &SuiteTarget) -> Vec<Vec<u8>> {
    match (target.suite, target.name.as_str()) {
        (Suite::Reach, "inflate") => zlib_streams(),
        (Suite::Reach, "png") => png::all(),
        (Suite::Reach, "toml") => DOCUMENTS.map(Vec::from).into(),
        (Suite::Added, "elf") => elf::all(),
        (Suite::Deep, "bmp") => bmp::all(),
        (Suite::Deep, "packet") => packet::all(),
        (Suite::Deep, "webp") => webp::all(),
        _ => Vec::new(),
    }
}

/// A stored block, one with the fixed codes, and one with codes of its own.
fn zlib_streams() -> Vec<Vec<u8>> {
    let text = DOCUMENTS.concat();
    let inputs =
        [(&b"stored"[..], 0), (&b"again and again and again"[..], 6), (text.as_bytes(), 9)];
    inputs.map(|(data, level)| compress_to_vec_zlib(data, level)).into()
}

/// Bytes that vary, to stand for pixels.
fn pattern(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index * 37 + 11) as u8).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seven_targets_have_samples_and_all_are_small() {
        let targets = suite::select(&Suite::ALL, &[]).unwrap();
        let samples: Vec<_> = targets.iter().map(of).filter(|files| !files.is_empty()).collect();
        assert_eq!(samples.len(), 7);
        assert!(samples.concat().iter().all(|file| (1..2048).contains(&file.len())));
    }

    #[test]
    fn the_zlib_streams_have_one_block_of_each_type() {
        let types: Vec<u8> = zlib_streams().iter().map(|stream| stream[2] >> 1 & 3).collect();
        assert_eq!(types, [0, 1, 2]);
    }
}
