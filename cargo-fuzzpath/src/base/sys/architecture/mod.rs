//! The architectures that the runtime is written for. Each is one file here.

mod aarch64;
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub(super) use aarch64::own;
#[cfg(target_arch = "x86_64")]
pub(super) use x86_64::own;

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

    /// Whether it is another than this program's, so that an emulator has to run its binaries.
    pub fn is_foreign(&self) -> bool {
        self.name != std::env::consts::ARCH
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
    fn the_build_script_knows_the_same_platforms() {
        let triples = super::Architecture::ALL.map(|it| it.triple);
        assert_eq!(triples.join(" and "), env!("FUZZPATH_PLATFORMS"));
    }
}
