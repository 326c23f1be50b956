//! Where something happened.

use super::wire::wire;

/// A place in the source.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub function: String,
    /// Empty where there is no debug information.
    pub file: String,
    pub line: u32,
    pub column: u32,
}
wire!(struct Frame { function, file, line, column });

impl Frame {
    /// As `file:line:column`.
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.file, self.line, self.column)
    }
}
