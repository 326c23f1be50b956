//! The exit codes of a target's binary. Those of failures are libFuzzer's.

pub const OK: i32 = 0;
pub const ERROR: i32 = 2;
pub const TIMEOUT: i32 = 70;
pub const OUT_OF_MEMORY: i32 = 71;
pub const INTERRUPTED: i32 = 72;
pub const CRASH: i32 = 77;
