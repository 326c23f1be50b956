//! The architectures that the runtime is written for. Each is one file here.

mod aarch64;
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(super) use aarch64::own;
#[cfg(target_arch = "x86_64")]
pub(super) use x86_64::own;

/// The options that `cfg` finds set on every platform that can be fuzzed, with their values.
const CFG: &[(&str, &str)] = &[
    ("unix", ""),
    ("target_endian", "little"),
    ("target_env", "gnu"),
    ("target_family", "unix"),
    ("target_os", "linux"),
    ("target_pointer_width", "64"),
    ("target_vendor", "unknown"),
];

/// A place in machine code that may name an address, and that address.
type Reference = (usize, usize);

/// What this tool knows of one, on whichever it runs itself.
pub struct Architecture {
    /// As `cfg(target_arch)` has it.
    pub name: &'static str,
    pub triple: &'static str,
    /// As a binary's header has it.
    pub machine: object::Architecture,
    /// Finds those of some code, which starts at this address.
    pub references: fn(&[u8], usize) -> Vec<Reference>,
}

impl Architecture {
    /// Those that can be fuzzed.
    pub const ALL: [&Self; 2] = [&x86_64::ARCHITECTURE, &aarch64::ARCHITECTURE];

    /// That of a triple, if it can be fuzzed.
    pub fn of(triple: &str) -> Option<&'static Self> {
        Self::ALL.into_iter().find(|it| it.triple == triple)
    }

    /// Whether it is another than this program's, so that an emulator has to run its binaries.
    pub fn is_foreign(&self) -> bool {
        self.name != std::env::consts::ARCH
    }

    /// Whether `cfg` finds an option set on it, perhaps to a value, unless that depends on the build.
    pub fn has_cfg(&self, option: &str, value: Option<&str>) -> Option<bool> {
        let own = [("target_arch", self.name)];
        let (_, set) = CFG.iter().chain(&own).find(|(known, _)| *known == option)?;
        Some(value.is_none_or(|value| value == *set))
    }

    /// The usual name of one of its tools on another machine, such as `gcc`.
    pub fn cross_tool(&self, name: &str) -> String {
        format!("{}-linux-gnu-{name}", self.name)
    }

    /// The usual command that runs its binaries on another machine.
    pub fn emulator(&self) -> String {
        format!("qemu-{0} -L /usr/{0}-linux-gnu", self.name)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_build_script_and_the_manifest_know_the_same_platforms() {
        let manifest = include_str!("../../../../Cargo.toml");
        let is_listed = |name| manifest.contains(&format!("target_arch = {name:?}"));
        assert!(super::Architecture::ALL.iter().all(|it| is_listed(it.name)));
        let triples = super::Architecture::ALL.map(|it| it.triple);
        assert_eq!(triples.join(" and "), env!("FUZZPATH_PLATFORMS"));
    }
}
