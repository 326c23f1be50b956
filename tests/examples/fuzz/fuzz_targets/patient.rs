//! Steps that take 2 ms, of which the third `add(amount: 7)` fails. `STATE` has the count of those kept by a thread or in a
//! file, which a fork would lack or share. With `STATE=fork` it fails only in a fork that began in the middle of a run.
#![no_main]

use fuzzpath::Timeline;
use libfuzzer_sys::fuzz_target;
use std::sync::mpsc;
use std::time::Duration;

fuzz_target!(|t: Timeline| {
    let (state, process) = (std::env::var("STATE").unwrap_or_default(), std::process::id());
    let file = format!("held-{state}-{process}");
    let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
    let mut sevens = 0;
    match &state[..] {
        "thread" => {
            _ = std::thread::spawn(move || {
                inbox.iter().try_for_each(|it: usize| outbox.send(it + 1))
            })
        }
        "file" => std::fs::write(&file, "").unwrap(),
        "folder" => std::fs::create_dir_all(&file).unwrap(),
        _ => {}
    }
    t.run(|| {
        t.step("add").run(|| {
            std::thread::sleep(Duration::from_millis(2));
            if process != std::process::id() {
                std::fs::write(format!("forked-{state}"), "").unwrap();
            }
            assert!(state != "fork" || process == std::process::id(), "a fork went on");
            if t.range("amount", 0..10) == 7 {
                sevens = match &state[..] {
                    "thread" => requests.send(sevens).map(|()| replies.recv().unwrap()).unwrap(),
                    "file" => {
                        let count = std::fs::read(&file).unwrap().len() + 1;
                        std::fs::write(&file, vec![7; count]).map(|()| count).unwrap()
                    }
                    _ => sevens + 1,
                };
            }
            assert!(sevens < 3, "the third seven");
        });
    });
    let _ = std::fs::remove_file(&file).or_else(|_| std::fs::remove_dir(&file));
});
