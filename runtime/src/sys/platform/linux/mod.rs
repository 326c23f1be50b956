//! Linux with glibc.

pub mod faults;
mod ffi;
pub mod files;
pub mod heap;
pub mod image;
pub mod memory;
pub mod process;
pub mod randomness;
pub mod sockets;
mod threads;
