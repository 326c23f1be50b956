//! Prints the words of the `-dict` files as one dictionary, in the syntax that every reader knows.

use super::options::Options;
use crate::common::{escape, exit};
use crate::executor::Halt;
use crate::modes::dictionary_file;
use std::io::Write;

pub fn run(options: &Options) -> Result<i32, Halt> {
    let mut lines = String::new();
    for file in &options.dictionaries {
        for word in dictionary_file::read(file)? {
            lines += &(escape::dictionary_word(&word) + "\n");
        }
    }
    std::io::stdout().write_all(lines.as_bytes()).map_err(|error| error.to_string())?;
    Ok(exit::OK)
}
