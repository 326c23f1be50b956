//! Linux with glibc.

pub mod confinement;
pub mod container;
mod culprit;
mod descriptors;
pub mod emulator;
pub mod faults;
mod ffi;
pub mod files;
pub mod heap;
pub mod image;
pub mod memory;
pub mod process;
pub mod randomness;
pub mod sockets;
pub mod start;
mod strays;
mod threads;
pub mod ties;
pub mod unwinding;
