//! The arguments of `completions`.

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Completions {
    /// The shell to write a script for
    #[arg(value_enum)]
    pub shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Fish,
    Zsh,
}
