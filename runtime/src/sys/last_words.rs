//! Why and where a worker died, in the form that it leaves in shared memory.

use super::stack::{Samples, Stack};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicU8, AtomicUsize};

/// What the worker saw of its own death.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Unknown,
    Panic,
    StackOverflow,
    Signal,
    Exit,
    Allocation,
    Sanitizer,
    Leak,
    /// A panic in the engine.
    OwnPanic,
}

/// Text in shared memory, cut to fit.
#[repr(C)]
pub struct Text<const N: usize> {
    len: AtomicUsize,
    bytes: [AtomicU8; N],
}

impl<const N: usize> Text<N> {
    pub fn set(&self, text: &[u8]) {
        for (to, &from) in self.bytes.iter().zip(text) {
            to.store(from, Relaxed);
        }
        self.len.store(text.len(), Relaxed);
    }

    pub fn push(&self, text: &[u8]) {
        let len = self.len.fetch_add(text.len(), Relaxed);
        for (to, &from) in self.bytes.iter().skip(len).zip(text) {
            to.store(from, Relaxed);
        }
    }

    pub fn get(&self) -> String {
        let len = self.len.load(Relaxed);
        let bytes: Vec<u8> = self.bytes.iter().take(len).map(|byte| byte.load(Relaxed)).collect();
        String::from_utf8_lossy(&bytes).into_owned() + if len > N { "…" } else { "" }
    }
}

/// What a dying worker leaves behind, written without allocating.
#[repr(C)]
pub struct LastWords {
    /// The thread that is writing. The first to die has the last word.
    pub(super) writer: AtomicI32,
    cause: AtomicU8,
    /// A signal's number, an allocation's size, or a panic's line.
    pub number: AtomicU64,
    pub column: AtomicU64,
    /// What a later worker would know this panic by, or zero.
    pub key: AtomicU64,
    /// The address, if the signal is for an invalid access to memory.
    pub address: AtomicU64,
    pub file: Text<1024>,
    pub message: Text<{ 64 << 10 }>,
    /// What a sanitizer has printed.
    pub report: Text<{ 32 << 10 }>,
    pub stack: Stack,
    /// Where a run was that went on and on.
    pub samples: Samples,
}

impl LastWords {
    pub fn cause(&self) -> Cause {
        use Cause::*;
        let causes =
            [Unknown, Panic, StackOverflow, Signal, Exit, Allocation, Sanitizer, Leak, OwnPanic];
        *causes.get(usize::from(self.cause.load(Relaxed))).unwrap_or(&Unknown)
    }

    /// Makes room for another process's death.
    pub fn clear(&self) {
        self.cause.store(Cause::Unknown as u8, Relaxed);
        self.address.store(0, Relaxed);
        self.key.store(0, Relaxed);
        self.report.set(b"");
        self.file.set(b"");
        self.stack.clear();
        self.samples.clear();
        self.writer.store(0, SeqCst);
    }

    /// Notes a death on this thread, with its stack.
    pub(super) fn write(&self, cause: Cause, number: u64) {
        self.cause.store(cause as u8, Relaxed);
        self.number.store(number, Relaxed);
        match cause {
            Cause::StackOverflow => self.stack.capture_top(),
            _ => self.stack.capture(),
        }
    }

    /// Notes a death that began earlier.
    pub(super) fn write_panic(
        &self,
        cause: Cause,
        message: &str,
        (file, line, column): (&str, u32, u32),
        addresses: &[usize],
    ) {
        self.message.set(message.as_bytes());
        self.file.set(file.as_bytes());
        self.number.store(line.into(), Relaxed);
        self.column.store(column.into(), Relaxed);
        addresses.iter().for_each(|&address| _ = self.stack.push(address));
        self.cause.store(cause as u8, Relaxed);
    }
}
