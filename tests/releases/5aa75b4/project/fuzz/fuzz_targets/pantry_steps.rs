//! Uses all of the harness's API but `scheduler`, which `pantry_threads` has.
#![no_main]

use fuzzpath::{Integer, Pool, Step, Timeline};
use libfuzzer_sys::arbitrary::{Arbitrary, Unstructured};
use libfuzzer_sys::fuzz_target;

struct Scales(Timeline);

impl Scales {
    fn slips(&self) -> bool {
        self.0.chance("slips", 0.5)
    }
}

fn shared<T: Clone + Send + Sync + 'static>(value: &T) -> T {
    value.clone()
}

fn whole<T: Integer>(t: &Timeline, name: &str) -> T {
    t.range(name, ..)
}

fn filling(t: &Timeline) -> Step<'_> {
    t.step("fill").weight(if pantry::is_set("PANTRY_HAS_NEW_WEIGHTS") { 50 } else { 2 })
}

fn stock(t: Timeline, is_checked: bool) {
    let (room, scales) = (t.range("room", 2..5_usize), Scales(shared(&t)));
    let mut jars: Pool<u32> = t.pool::<u32>("jar");
    let (mut shelves, mut total) = ([0_i8; 3], 0);
    t.run(|| {
        t.step("buy").when(jars.len() < room).run(|| jars.put(0));
        filling(&t).needs(&jars).run(|| {
            let (jar, grams) = (jars.write(), t.range("grams", 1..=9));
            *jar += grams;
            total += grams;
            t.note(format_args!("{total} in all"));
        });
        t.step("weigh").needs(&jars).run(|| {
            let grams = *jars.read();
            t.note(grams + u32::from(scales.slips()) + u32::from(scales.slips()));
        });
        t.step("label").run(|| {
            t.pick("fruit", &["plum", "fig", "quince"]);
            t.any::<(bool, String)>("text");
        });
        t.step("shift").run(|| {
            let (from, to) = (t.range("from", 0..3_usize), t.range("to", 0..3_usize));
            t.reads(("shelf", from));
            t.writes(("shelf", to));
            shelves[to] = shelves[from].wrapping_add(t.range("by", -5..=5));
        });
        t.step("count").run(|| {
            let _: (u8, u16, u64) = (whole(&t, "u8"), whole(&t, "u16"), whole(&t, "u64"));
            let _: (i16, i32) = (whole(&t, "i16"), whole(&t, "i32"));
            let _: (i64, isize) = (whole(&t, "i64"), whole(&t, "isize"));
        });
        t.step("sell").needs(&jars).run(|| {
            // The fault: a jar of 7 grams or more stays in the books.
            let grams = jars.take();
            total -= if grams < 7 || !is_checked || pantry::is_fixed() { grams } else { 0 };
        });
        t.invariant(|| assert_eq!(jars.iter().sum::<u32>(), total, "the books are wrong"));
    });
    assert!(jars.len() <= room);
}

/// What an ordinary test does with the harness.
fn rehearse() {
    stock(Timeline::random(1, 20), false);
    let empty = Timeline::arbitrary(&mut Unstructured::new(&[])).unwrap();
    assert!(!format!("{empty:?}").is_empty());
}

fuzz_target!(init: rehearse(), |t: Timeline| stock(t, true));
