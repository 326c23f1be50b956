//! Stateful fuzz targets. A [`Timeline`] is a history of steps, chosen while they run, which
//! cargo-fuzzpath mutates, shrinks and explains step by step.
//!
//! ```
//! use fuzzpath::Timeline;
//! use std::collections::VecDeque;
//!
//! # macro_rules! fuzz_target { ($body:expr) => { $body(Timeline::random(1, 100)) } }
//! fuzz_target!(|t: Timeline| {
//!     // Each real queue is kept beside its model.
//!     let mut queues = t.pool::<(VecDeque<u8>, Vec<u8>)>("queue");
//!     t.run(|| {
//!         t.step("new").when(queues.len() < 4).run(|| queues.put(Default::default()));
//!         t.step("push").weight(3).needs(&queues).run(|| {
//!             let ((queue, model), item) = (queues.write(), t.any("item"));
//!             queue.push_back(item);
//!             model.push(item);
//!         });
//!         t.step("get").needs(&queues).run(|| {
//!             let ((queue, model), index) = (queues.read(), t.range("index", 0..8));
//!             assert_eq!(queue.get(index), model.get(index));
//!         });
//!         t.step("drop").needs(&queues).run(|| drop(queues.take()));
//!         t.invariant(|| assert!(queues.iter().all(|(queue, model)| queue.len() == model.len())));
//!     });
//!     // The final check.
//!     assert!(queues.iter().all(|(queue, model)| queue == model));
//! });
//! ```
//!
//! A failure prints as a program:
//!
//! ```text
//! 1. queue1 = new()
//! 2. push(queue1, item: 0)
//! 3. get(queue1, index: 0)
//! ```
//!
//! # Async systems
//!
//! Block on each step, in a runtime with one thread and a paused clock. Spawned tasks then run
//! only during steps, and time passes only when a step sleeps.
//!
//! ```
//! use std::time::Duration;
//!
//! # let t = fuzzpath::Timeline::random(1, 100);
//! let mut builder = tokio::runtime::Builder::new_current_thread();
//! let runtime = builder.enable_time().start_paused(true).build().unwrap();
//! let mut timers = t.pool("timer");
//! t.run(|| {
//!     t.step("start").run(|| {
//!         timers.put(runtime.spawn(async { tokio::time::sleep(Duration::from_secs(60)).await }));
//!     });
//!     t.step("wait").run(|| {
//!         let time = Duration::from_secs(t.range("seconds", 1..100));
//!         runtime.block_on(async { tokio::time::sleep(time).await });
//!     });
//!     t.step("join").needs(&timers).run(|| runtime.block_on(timers.take()).unwrap());
//! });
//! ```

mod entropy;
#[allow(dead_code, reason = "the runtime uses the rest")]
mod format;
pub mod hunt;
mod integer;
#[allow(dead_code, reason = "the runtime uses the rest")]
mod interface;
mod player;
mod pool;
mod shared;
mod signals;
mod text;
#[cfg(feature = "shuttle")]
mod threads;

pub use integer::Integer;
pub use pool::Pool;

use arbitrary::{Arbitrary, Unstructured};
use interface::Event;
use shared::{Choices, Shared};
use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::ops::{Bound, RangeBounds};
use std::sync::{Arc, Once};

/// The source of all of a run's choices. Make it the only argument of `fuzz_target!`.
///
/// Clones share it, so a simulated disk or network can keep one. A draw inside a step is an
/// argument of that step. A draw outside [`run`](Self::run) is a step of its own.
#[derive(Clone)]
pub struct Timeline(Arc<Shared>);

impl Timeline {
    /// A timeline of random steps, for an ordinary test. Panics if they are over 4,096.
    #[track_caller]
    pub fn random(seed: u64, steps: usize) -> Self {
        assert!(steps <= format::MAX_STEPS, "a timeline has at most 4,096 steps, and not {steps}");
        let mut entropy = entropy::Entropy::new(&seed.to_le_bytes());
        let len = steps * format::BARE_STEP;
        let bytes: Vec<u8> = (0..len).map(|_| entropy.generate() as u8).collect();
        Self(Arc::new(Shared::new(&bytes)))
    }

    /// Runs the steps, at most 4,096, and returns after the last.
    ///
    /// `steps` lists the kinds of [`step`](Self::step) and the [`invariant`](Self::invariant)s. It
    /// is called several times for each step and once after the last, so it must do nothing else.
    /// A draw in it panics, unless it is inside a step or an invariant.
    #[inline(always)]
    #[track_caller]
    pub fn run(&self, mut steps: impl FnMut()) {
        while self.0.next_pass() {
            steps();
        }
    }

    /// A kind of step. Stored timelines know it by its name alone, so two that are enabled at once
    /// must not share one. Steps do not nest.
    #[inline(always)]
    pub fn step<'a>(&'a self, name: &'a str) -> Step<'a> {
        Step { timeline: self, name, weight: 1, is_enabled: true }
    }

    /// Calls `check` after every step. A draw in it becomes an argument of that step.
    #[inline(always)]
    #[track_caller]
    pub fn invariant(&self, check: impl FnOnce()) {
        if self.0.offer_invariant() {
            check();
            self.0.leave();
        }
    }

    /// An empty pool, whose values print as `name1`, `name2` and so on.
    ///
    /// Panics if two pools of one name are made outside the steps.
    #[track_caller]
    pub fn pool<T>(&self, name: &'static str) -> Pool<T> {
        self.0.add_pool(name);
        Pool::new(self.clone(), name)
    }

    /// Draws a number, which shrinks towards zero. Panics if the range is empty.
    ///
    /// If the range depends on earlier steps, a stored number that falls outside is wrapped into it.
    #[inline(always)]
    #[track_caller]
    pub fn range<T: Integer>(&self, name: &str, range: impl RangeBounds<T>) -> T {
        let is_inclusive = !matches!(range.end_bound(), Bound::Excluded(_));
        let (ends, choices) = (integer::ends(&range), Choices::Range { is_inclusive });
        let value = T::narrow(self.0.number(name, T::TAG, size_of::<T>(), ends, choices));
        self.0.show(name, &value);
        value
    }

    /// Draws one of a fixed list, and shrinks towards the first. Panics if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn pick<'a, T: Debug>(&self, name: &str, options: &'a [T]) -> &'a T {
        let value =
            &options[self.0.pick(name, options.len(), &|index| format!("{:?}", options[index]))];
        self.0.show(name, value);
        value
    }

    /// Draws a value of any type.
    #[track_caller]
    pub fn any<T: for<'a> Arbitrary<'a> + Debug>(&self, name: &str) -> T {
        let describe = |bytes: &[u8]| {
            let mut bytes = bytes.to_vec();
            shared::fit(&mut bytes, T::size_hint(0));
            T::arbitrary_take_rest(Unstructured::new(&bytes)).ok().map(|it| format!("{it:#?}"))
        };
        let about = (std::any::type_name::<T>(), T::size_hint(0));
        let (mut bytes, mut attempt) = (self.0.bytes(name, about, describe), 0);
        loop {
            if let Ok(value) = T::arbitrary_take_rest(Unstructured::new(&bytes)) {
                self.0.show(name, &value);
                return value;
            }
            Shared::retry(name, &mut bytes, attempt);
            attempt += 1;
        }
    }

    /// Draws whether something happens, such as a fault. It is printed only if it does.
    ///
    /// ```
    /// struct Disk {
    ///     timeline: fuzzpath::Timeline,
    ///     blocks: Vec<u8>,
    /// }
    ///
    /// impl Disk {
    ///     fn append(&mut self, block: u8) -> Result<(), &'static str> {
    ///         if self.timeline.chance("disk_full", 0.1) {
    ///             return Err("no space");
    ///         }
    ///         self.blocks.push(block);
    ///         Ok(())
    ///     }
    /// }
    ///
    /// # let t = fuzzpath::Timeline::random(1, 100);
    /// let (mut disk, mut written) = (Disk { timeline: t.clone(), blocks: Vec::new() }, 0);
    /// t.run(|| t.step("append").run(|| written += disk.append(t.any("block")).map_or(0, |()| 1)));
    /// assert_eq!(disk.blocks.len(), written);
    /// # assert!((80..100).contains(&written));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn chance(&self, name: &str, probability: f64) -> bool {
        let happens = self.0.chance(name, probability);
        self.0.show(name, &happens);
        happens
    }

    /// Says that the step depends on the state known by `key`. This only speeds up shrinking.
    ///
    /// ```
    /// # let t = fuzzpath::Timeline::random(1, 100);
    /// let mut cells = [0; 4];
    /// t.run(|| {
    ///     t.step("copy").run(|| {
    ///         let (from, to) = (t.range("from", 0..4), t.range("to", 0..4));
    ///         t.reads(("cell", from));
    ///         t.writes(("cell", to));
    ///         cells[to] = cells[from];
    ///     });
    /// });
    /// ```
    #[inline(always)]
    pub fn reads(&self, key: impl Hash) {
        self.0.touch(Event::Reads, &|hasher| key.hash(hasher));
    }

    /// Says that the step changes the state known by `key`. See [`reads`](Self::reads).
    #[inline(always)]
    pub fn writes(&self, key: impl Hash) {
        self.0.touch(Event::Writes, &|hasher| key.hash(hasher));
    }

    /// States that a situation should occur in some runs. The search keeps a timeline that meets it, and its summary
    /// names those that none did.
    ///
    /// ```
    /// # let t = fuzzpath::Timeline::random(1, 100);
    /// let mut queue = std::collections::VecDeque::new();
    /// t.run(|| {
    ///     t.step("push").run(|| queue.push_back(t.any::<u8>("item")));
    ///     t.step("pop").run(|| t.sometimes("a pop finds nothing", queue.pop_front().is_none()));
    ///     t.invariant(|| {
    ///         t.observe("ends", (queue.front() == queue.back(), queue.as_slices().1.is_empty()));
    ///         t.maximize("length", queue.len());
    ///     });
    /// });
    /// ```
    #[inline(always)]
    pub fn sometimes(&self, name: &str, condition: bool) {
        self.0.signals.sometimes(name, condition);
    }

    /// Makes a run news if no other has had this value under this name. It is for a state with up to some hundreds of
    /// values, which no branch tells apart.
    #[inline(always)]
    pub fn observe(&self, name: &str, value: impl Hash) {
        self.0.signals.observe(name, &|hasher| value.hash(hasher));
    }

    /// Has the search climb towards greater values of a number. From 128 on, a gain of under 2% may not count.
    #[inline(always)]
    pub fn maximize(&self, name: &str, number: impl Integer) {
        self.0.signals.maximize(name, integer::Sealed::widen(number));
    }

    /// Adds a comment to the step's line. With `format_args!` it costs nothing while fuzzing.
    #[inline(always)]
    pub fn note(&self, comment: impl Display) {
        self.0.say(Event::Note, format_args!("{comment}"));
    }
}

/// A kind of step that is being described. See [`Timeline::step`].
#[must_use = "end it with `.run(|| ...)`"]
pub struct Step<'a> {
    timeline: &'a Timeline,
    name: &'a str,
    weight: u32,
    is_enabled: bool,
}

impl Step<'_> {
    /// How often a new step is of this kind, against the other enabled kinds. The default is 1,
    /// and 0 disables it.
    #[inline(always)]
    pub fn weight(self, weight: u32) -> Self {
        Self { weight, ..self }
    }

    /// A precondition. While it is false no such step is drawn, and a stored one is skipped.
    #[inline(always)]
    pub fn when(self, condition: bool) -> Self {
        Self { is_enabled: self.is_enabled & condition, ..self }
    }

    /// The precondition that a pool is not empty.
    #[inline(always)]
    pub fn needs<T>(self, pool: &Pool<T>) -> Self {
        self.when(!pool.is_empty())
    }

    /// Calls `body` if this is the timeline's next step.
    #[inline(always)]
    #[track_caller]
    pub fn run(self, body: impl FnOnce()) {
        if self.timeline.0.offer(self.name, self.weight.wrapping_mul(self.is_enabled.into())) {
            body();
            self.timeline.0.leave();
        }
    }
}

/// Any bytes are a timeline, except those that declare another version of the encoding.
impl<'a> Arbitrary<'a> for Timeline {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let bytes = input.bytes(input.len())?;
        if let Some(version) = format::foreign_version(bytes) {
            // Not a panic: a fuzzer that changes bytes at random comes here too.
            static WARNING: Once = Once::new();
            WARNING.call_once(|| {
                eprintln!(
                    "fuzzpath: a timeline of version {version} was not run; this reads version 1"
                )
            });
            return Err(arbitrary::Error::IncorrectFormat);
        }
        Ok(Self(Arc::new(Shared::new(bytes))))
    }
}

/// The stored steps. Their names are known only once they run, as `cargo fuzzpath fmt` has them do.
impl Debug for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let player = self.0.lock();
        f.write_str("Timeline [")?;
        for step in &player.layout.steps {
            let arguments = &player.layout.arguments[step.arguments.clone()];
            let values: Vec<_> = arguments.iter().map(|it| player.value(&it.value)).collect();
            writeln!(f)?;
            write!(f, "    ({}, {}, {values:?}),", step.kind, step.label)?;
        }
        f.write_str("\n]")
    }
}
