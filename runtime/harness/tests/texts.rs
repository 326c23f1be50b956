//! What a run is spelt as gives that run again.

#[allow(dead_code)]
#[path = "../src/format.rs"]
mod format;
#[allow(dead_code)]
#[path = "../src/interface.rs"]
mod interface;

use arbitrary::{Arbitrary, Unstructured};
use fuzzpath::Timeline;
use interface::{Event, Extension, Listener};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Debug};
use std::sync::atomic::AtomicBool;

extern "C" {
    fn __sanitizer_fuzzpath_listen(version: u32, listener: Option<&'static Listener>) -> u32;
    #[allow(improper_ctypes)]
    fn __sanitizer_fuzzpath_extend(extension: &'static Extension);
}

/// A step's name unless it is a lone draw, with its results and its arguments.
type Step = (Option<String>, [Vec<String>; 2]);

thread_local! {
    /// The steps, and the problems.
    static HEARD: RefCell<(Vec<Step>, Vec<String>)> = RefCell::default();
}

extern "C" fn report(event: Event, number: u64, _: u64, text: *const u8, len: usize) {
    // SAFETY: the harness passes the parts of a slice.
    let text =
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text, len) }).into_owned();
    HEARD.with_borrow_mut(|(steps, problems)| match event {
        Event::Step => steps.push((
            (number as u32 & format::LONE == 0).then(|| format!("{text:?}")),
            Default::default(),
        )),
        Event::Made => steps.last_mut().unwrap().1[0].push(format::quoted(&text)),
        Event::Spelt => steps.last_mut().unwrap().1[1].push(text),
        Event::Problem => problems.push(format!("{number}: {text}")),
        _ => {}
    })
}

/// A Debug text that is anything, and a field that it leaves out.
struct Odd(&'static str, u8);

impl Debug for Odd {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

const ODD: [&str; 10] =
    ["", "a, b", "(", "x // y", "\"", "a @ b", "two\nlines", "call(1)", "same", "same"];

impl<'a> Arbitrary<'a> for Odd {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Self(input.choose(&ODD)?, input.arbitrary()?))
    }
}

fn draw_all(t: &Timeline, log: &mut Vec<String>) {
    let options = Vec::from_iter(ODD.into_iter().zip(0..).map(|(text, hidden)| Odd(text, hidden)));
    let value = match t.range("which", 0..10) {
        0 => format!("{:?}", (t.range("a: b", i64::MIN..), t.range("a: b", ..=u64::MAX))),
        1 => format!("{:?}", [(); 6].map(|()| t.chance("fault", 0.3))),
        2 => format!(
            "{:?}",
            (t.chance("shared", 0.5), t.range("shared", 0..3), t.chance("sure", 1.0))
        ),
        3 => format!("{:?}", (t.pick("odd", &options).1, t.pick("mode", &[Some("a'\\"), None]))),
        4 => format!("{:?}", (t.any::<Odd>("odd").1, t.any::<f32>("float").to_bits())),
        5 => format!(
            "{:?}",
            (t.any::<String>("text"), t.any::<char>("letter"), t.any::<bool>("flag"))
        ),
        6 => format!(
            "{:?}",
            (t.any::<Vec<u16>>("list"), t.any::<[i8; 3]>("array"), t.any::<()>("unit"))
        ),
        7 => format!(
            "{:?}",
            (t.any::<(u8, Option<i128>)>("pair"), t.any::<BTreeMap<u8, String>>("map"))
        ),
        8 => format!("{:?}", std::collections::BTreeSet::from_iter(t.any::<HashSet<u8>>("set"))),
        _ => format!("{:?}", t.any::<std::time::Duration>("time")),
    };
    log.push(value);
}

/// Runs a target on a timeline, and gives all that it drew and its text.
fn play(t: Timeline) -> (Vec<String>, String) {
    let (mut log, mut files, mut locks) = (Vec::new(), t.pool("file"), t.pool("my lock"));
    files.put(0);
    draw_all(&t, &mut log);
    t.run(|| {
        t.step("Open").run(|| files.put(log.len()));
        t.step("make both").run(|| (files.put(log.len()), locks.put(log.len())).0);
        t.step("move(1)")
            .needs(&locks)
            .run(|| log.push(format!("{:?}", (files.read(), locks.take(), files.read()))));
        t.step("draw").weight(4).run(|| draw_all(&t, &mut log));
        t.invariant(|| log.push(t.chance("tick", 0.1).to_string()));
    });
    draw_all(&t, &mut log);
    log.push(files.read().to_string());
    drop((t, files, locks));
    let (steps, problems) = HEARD.take();
    assert_eq!(problems, [""; 0]);
    let line = |(name, [results, arguments]): Step| match name {
        Some(name) if results.is_empty() => format!("{name}({})\n", arguments.join(", ")),
        Some(name) => format!("({}) = {name}({})\n", results.join(", "), arguments.join(", ")),
        None => arguments.concat() + "\n",
    };
    (log, format!("{}\n{}", format::TEXT_HEADER, String::from_iter(steps.into_iter().map(line))))
}

#[test]
fn every_kind_of_draw_comes_back_from_its_text_however_that_was_saved() {
    static EXTENSION: Extension = Extension {
        signal: |_, _| {},
        count: |_, _, _| {},
        pause: |_, _| None,
        wants_counts: AtomicBool::new(false),
        wants_pauses: AtomicBool::new(false),
        wants_spelling: AtomicBool::new(true),
    };
    // SAFETY: the harness has these signatures.
    unsafe {
        __sanitizer_fuzzpath_listen(
            interface::VERSION,
            Some(&Listener { report, wants_text: true }),
        );
        __sanitizer_fuzzpath_extend(&EXTENSION);
    }
    for seed in 0..150 {
        let (drawn, text) = play(Timeline::random(seed, 20));
        let saved = format!("\u{feff}{}", text.replace('\n', " \t\r\n\r\n\t"));
        for text in [text, saved] {
            assert_eq!(
                play(Unstructured::new(text.as_bytes()).arbitrary().unwrap()).0,
                drawn,
                "{text}"
            );
        }
    }
}
