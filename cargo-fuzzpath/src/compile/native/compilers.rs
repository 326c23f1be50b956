//! Gives build scripts C and C++ compilers that add coverage. See `wrapper.sh`.

use crate::base::sys::Access;
use crate::base::{atomic, disk, text};
use crate::compile::{config, toolchain::Toolchain};
use anyhow::Result;
use cargo_config2::Config;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const WRAPPER: &str = include_str!("wrapper.sh");
const CALLBACKS: &str = include_str!("callbacks.h");

/// The variable that names a compiler, its default, and its name in GCC, which clang can act as.
const LANGUAGES: [(&str, &str, &str); 2] = [("CC", "cc", "gcc"), ("CXX", "c++", "g++")];

/// The usual compiler has given its warnings, and Rust's linker could not read the objects of LTO.
const FLAGS: &str = "-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp -w -fno-lto";

/// The command that takes clang's place where there is none.
const NO_CLANG: &str = "false";

/// Calls of these are kept, so that the runtime sees what is compared.
const COMPARISONS: &str = "bcmp memcmp strcmp strncmp strcasecmp strncasecmp strstr";

/// Has the build scripts that `cargo` runs use wrappers, which are kept in `cache`. Only clang adds
/// coverage, so another compiler is left as it is unless the build `checks_addresses`.
pub fn arrange(
    cargo: &mut Command,
    config: &Config,
    toolchain: &Toolchain,
    cache: &Path,
    checks_addresses: bool,
) {
    if checks_addresses {
        // A script may run a program that it has compiled.
        cargo.env("LSAN_OPTIONS", "detect_leaks=0");
    }
    let (triple, is_cross) = (toolchain.platform.triple(), toolchain.is_cross);
    for (variable, default, gcc) in LANGUAGES {
        // In the order in which the `cc` crate reads them.
        let names = [
            format!("{variable}_{triple}"),
            format!("{variable}_{}", triple.replace('-', "_")),
            format!("{}_{variable}", if is_cross { "TARGET" } else { "HOST" }),
            variable.to_owned(),
        ];
        let chosen = |name: &String| config::variable(config, name).filter(|it| !it.is_empty());
        let compiler = match names.iter().find_map(chosen) {
            Some(chosen) => chosen.to_str().map(Compiler::chosen),
            None if is_cross => {
                Compiler::usual(&toolchain.platform.architecture.cross_tool(gcc), gcc, Some(triple))
            }
            None => Compiler::usual(default, gcc, None),
        };
        let compiler = compiler.filter(|it| checks_addresses || it.clang != [NO_CLANG]);
        let wrapper = compiler.and_then(|compiler| compiler.install(cache, default).ok());
        // Makefiles and `configure` would split such a path.
        let is_plain = |path: &PathBuf| text::command([path]) == path.to_string_lossy();
        if let Some(wrapper) = wrapper.filter(is_plain) {
            // The last is also read for what a build script runs on this machine.
            let names = &names[..names.len() - usize::from(is_cross)];
            cargo.envs(names.iter().map(|name| (name, &wrapper)));
        }
    }
}

/// The words that start a language's compilers.
struct Compiler {
    usual: Vec<String>,
    clang: Vec<String>,
}

impl Compiler {
    fn usual(default: &str, gcc: &str, cross: Option<&str>) -> Option<Self> {
        which::which(default).ok()?;
        let clang = which::which("clang").ok().and_then(|it| {
            let start = [it.to_str()?.to_owned(), format!("--driver-mode={gcc}")];
            Some(
                start.into_iter().chain(cross.map(|triple| format!("--target={triple}"))).collect(),
            )
        });
        Some(Self {
            usual: vec![default.to_owned()],
            clang: clang.unwrap_or(vec![NO_CLANG.to_owned()]),
        })
    }

    /// The user's own, such as `ccache clang-19`.
    fn chosen(value: &str) -> Self {
        let words: Vec<String> = match Path::new(value).is_file() {
            true => vec![value.to_owned()],
            false => value.split_whitespace().map(Into::into).collect(),
        };
        let is_clang = |word: &String| {
            !word.starts_with('-') && word.rsplit('/').next().is_some_and(|it| it.contains("clang"))
        };
        let clang =
            if words.iter().any(is_clang) { words.clone() } else { vec![NO_CLANG.to_owned()] };
        Self { usual: words, clang }
    }

    /// The path changes with the contents, so that cargo then runs build scripts again.
    fn install(&self, cache: &Path, name: &str) -> Result<PathBuf> {
        let key = (&self.usual, &self.clang, WRAPPER, CALLBACKS, FLAGS, COMPARISONS);
        let folder = cache.join(format!("native-{}", disk::fingerprint(key)));
        let (wrapper, header) = (folder.join(name), folder.join("callbacks.h"));
        if !wrapper.exists() {
            let kept = COMPARISONS.split(' ').map(|name| format!("-fno-builtin-{name}"));
            let script = format!(
                "#!/bin/sh\nusual() {{ {} \"$@\"; }}\n\
                 instrumenting() {{ {} \"$@\" {FLAGS} {} -include {}; }}\nis_clang={}\n\n{WRAPPER}",
                text::command(&self.usual),
                text::command(&self.clang),
                text::command(kept),
                text::command([&header]),
                self.usual == self.clang
            );
            disk::create_folder(&folder)?;
            atomic::replace(&header, CALLBACKS)?;
            let fill = |file: &mut std::fs::File| Ok(file.write_all(script.as_bytes())?);
            atomic::install(&wrapper, Access::Executable, fill)?;
        }
        Ok(wrapper)
    }
}
