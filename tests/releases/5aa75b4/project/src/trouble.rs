//! `PANTRY_LOG` names a file that gets each input as a line of hex. `PANTRY_TROUBLE` names a way in
//! which every input but the empty one misbehaves.

use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub fn make(input: &[u8]) {
    static RUNS: AtomicU32 = AtomicU32::new(0);
    if let Ok(log) = std::env::var("PANTRY_LOG") {
        append(&log, &(input.iter().map(|byte| format!("{byte:02x}")).collect::<String>() + "\n"));
    }
    let Ok(trouble) = std::env::var("PANTRY_TROUBLE") else { return };
    match trouble.as_str() {
        _ if input.is_empty() => {}
        "abort" => std::process::abort(),
        "exit" => std::process::exit(3),
        "hang" => std::thread::sleep(std::time::Duration::MAX),
        "recurse" => _ = descend(0),
        "allocate" => drop(black_box(Vec::<u8>::with_capacity(1 << 30))),
        "grow" => std::mem::forget(black_box(vec![1_u8; 4 << 20])),
        "leak" => leak(),
        "overread" => _ = black_box(unsafe { input.as_ptr().add(input.len()).read_volatile() }),
        "catch" => drop(std::panic::catch_unwind(|| panic!("this one is caught"))),
        "wear" => assert!(RUNS.fetch_add(1, Relaxed) < 20, "worn out"),
        "flicker" => assert!(append("flickers", ".") % 2 == 0, "every other time"),
        "shift" if append("shifts", ".") == 1 => panic!("the first time"),
        "shift" => std::process::abort(),
        other => panic!("no trouble is called {other}"),
    }
}

/// Returns the file's new length, which serves as a count across processes.
fn append(file: &str, text: &str) -> u64 {
    let mut file = File::options().create(true).append(true).open(file).unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file.metadata().unwrap().len()
}

#[inline(never)]
fn descend(depth: u64) -> u64 {
    if black_box(true) {
        black_box(descend(depth + 1))
    } else {
        depth
    }
}

#[inline(never)]
fn leak() {
    for _ in 0..10 {
        std::mem::forget(black_box(vec![1_u8; 100]));
    }
}
