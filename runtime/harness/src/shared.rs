//! The calls behind the public API, none of them generic.
//!
//! LLVM does not instrument a function whose symbol starts with `__sanitizer_`. Under such names
//! the harness adds next to nothing to a target's coverage and comparisons, whatever the fuzzer.

use crate::entropy::Entropy;
use crate::format::{self, Tag, MAX_VALUE};
use crate::interface::{self, Count, Describe, Event, Extend, Extension, Listen, Listener};
pub use crate::player::Offer;
use crate::player::{Draw, Phase, Player, Source};
use crate::signals::Signals;
use crate::text::Text;
use std::fmt::{self, Debug};
use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// The most bytes, beyond its least, that are first drawn for a type with no greatest size.
const USUAL_EXTRA: u32 = 64;

static LISTENER: Mutex<Option<&'static Listener>> = Mutex::new(None);

#[export_name = "__sanitizer_fuzzpath_listen"]
extern "C" fn listen(version: u32, listener: Option<&'static Listener>) -> u32 {
    if version == interface::VERSION {
        *LISTENER.lock().unwrap_or_else(PoisonError::into_inner) = listener;
    }
    interface::VERSION
}

static EXTENSION: OnceLock<&'static Extension> = OnceLock::new();

#[export_name = "__sanitizer_fuzzpath_extend"]
extern "C" fn extend(extension: &'static Extension) {
    let _ = EXTENSION.set(extension);
}

const _: (Listen, Extend) = (listen, extend);

/// The least and the most bytes that a type decodes.
type SizeHint = (usize, Option<usize>);

/// Gives a number all its bytes, so that a compared value can be written over them.
#[inline(always)]
pub fn fit(bytes: &mut Vec<u8>, (least, most): SizeHint) {
    bytes.resize(bytes.len().min(most.unwrap_or(MAX_VALUE)).max(least).min(MAX_VALUE), 0);
}

/// How the target wrote what a number is drawn from.
#[derive(Clone, Copy)]
pub enum Choices {
    List,
    Range {
        is_inclusive: bool,
    },
    /// All of a type, of which a new draw mostly takes a small one.
    MostlySmall,
}

impl Choices {
    #[cold]
    #[track_caller]
    fn refuse(self, name: &str, [low, high]: [i128; 2]) -> ! {
        let what = match self {
            Self::List | Self::MostlySmall => "list".to_owned(),
            Self::Range { is_inclusive: true } => format!("range {low}..={high}"),
            Self::Range { is_inclusive: false } => format!("range {low}..{}", high + 1),
        };
        panic!(
            "`{name}` is drawn from the empty {what}\n\
             Give the step a precondition, `.when(...)`, that rules this out."
        )
    }
}

/// A player that a timeline's clones and pools share.
pub struct Shared {
    player: Mutex<Player>,
    wants_text: bool,
    /// There is one if the timeline is a text, or is to be spelt as one.
    text: Option<Box<Text>>,
    pub signals: Signals,
    /// Whether a step's or an invariant's own closure is running.
    is_in_body: AtomicBool,
}

impl Shared {
    #[export_name = "__sanitizer_fuzzpath_new"]
    #[inline(never)]
    pub fn new(bytes: &[u8]) -> Self {
        let listener = *LISTENER.lock().unwrap_or_else(PoisonError::into_inner);
        let (extension, wants_text) =
            (EXTENSION.get().copied(), listener.is_some_and(|listener| listener.wants_text));
        if let Some(listener) = listener {
            (listener.report)(Event::Opened, bytes.len() as u64, 0, bytes.as_ptr(), 0);
        }
        let (is_text, is_spelling) = (
            format::is_text(bytes),
            wants_text && extension.is_some_and(|it| it.wants_spelling.load(Relaxed)),
        );
        let text = (is_text || is_spelling)
            .then(|| Box::new(Text::new(bytes, listener, extension.is_some(), is_spelling)));
        let outline =
            text.as_ref().filter(|_| is_text).map(|text| text.follow(|script| script.outline()));
        let mut player = Player::new(outline.as_deref().unwrap_or(bytes), listener, extension);
        if text.is_some() {
            player.forgo_pauses();
        }
        Self {
            player: Mutex::new(player),
            wants_text,
            text,
            signals: Signals(extension),
            is_in_body: AtomicBool::new(false),
        }
    }

    /// The part that deals with text, and whether a step is running.
    #[inline(always)]
    fn text(&self) -> Option<(&Text, bool)> {
        Some((self.text.as_deref()?, self.lock().is_in_step()))
    }

    #[inline(always)]
    pub fn lock(&self) -> MutexGuard<'_, Player> {
        self.player.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    #[track_caller]
    fn lock_to_draw(&self, name: &str) -> MutexGuard<'_, Player> {
        let player = self.lock();
        assert!(
            player.phase == Phase::Outside || self.is_in_body.load(Relaxed),
            "`{name}` is used between steps, in the closure of `Timeline::run`\n\
             Move it into a step's `.run(|| ...)`, or above `Timeline::run` to do it once.\n\
             To make a step rarer than others, use `.weight(...)`, not a draw in `.when(...)`."
        );
        player
    }

    /// Ends the body that [`Self::offer`] or [`Self::offer_invariant`] let run.
    #[inline(always)]
    pub fn leave(&self) {
        self.is_in_body.store(false, Relaxed);
    }

    #[export_name = "__sanitizer_fuzzpath_next_pass"]
    #[inline(never)]
    #[track_caller]
    pub fn next_pass(&self) -> bool {
        assert!(
            !self.is_in_body.load(Relaxed),
            "`Timeline::run` is called inside a step or an invariant\n\
             List all steps in one `run`, and order them with `.when(...)`."
        );
        loop {
            let mut player = self.lock();
            let (before, goes_on) = (player.phase, player.next_pass());
            if self
                .text
                .as_ref()
                .is_none_or(|text| text.turn([before, player.phase], player.label(), &player.live))
            {
                return goes_on;
            }
        }
    }

    #[export_name = "__sanitizer_fuzzpath_offer"]
    #[inline(never)]
    #[track_caller]
    pub fn offer(&self, name: &str, weight: u32) -> bool {
        let mut player = self.lock();
        assert!(player.phase != Phase::Outside, "the step `{name}` belongs inside `Timeline::run`");
        assert!(
            !self.is_in_body.load(Relaxed),
            "the step `{name}` is inside another step or an invariant, where it would never run\n\
             List it beside the others, and order them with `.when(...)`."
        );
        if let Some(text) = &self.text {
            text.follow(|script| script.list(name));
        }
        let runs = player.offer(name, weight);
        self.is_in_body.store(runs, Relaxed);
        runs
    }

    /// Offers many kinds at once, and gives the one that is to run.
    #[export_name = "__sanitizer_fuzzpath_offer_all"]
    #[inline(never)]
    pub fn offer_all(&self, offers: &[Offer]) -> Option<usize> {
        if let Some(text) = &self.text {
            text.follow(|script| offers.iter().for_each(|it| script.list(it.name)));
        }
        let chosen = self.lock().offer_all(offers);
        self.is_in_body.store(chosen.is_some(), Relaxed);
        chosen
    }

    #[export_name = "__sanitizer_fuzzpath_offer_invariant"]
    #[inline(never)]
    #[track_caller]
    pub fn offer_invariant(&self) -> bool {
        let mut player = self.lock();
        assert!(player.phase != Phase::Outside, "an invariant belongs inside `Timeline::run`");
        assert!(
            !self.is_in_body.load(Relaxed),
            "an invariant is inside a step or another invariant\n\
             List it beside the steps, or write a plain `assert!` here."
        );
        let runs = player.offer_invariant();
        self.is_in_body.store(runs, Relaxed);
        runs
    }

    /// A pool that is made in a step may replace one of its name.
    #[export_name = "__sanitizer_fuzzpath_add_pool"]
    #[inline(never)]
    #[track_caller]
    pub fn add_pool(&self, name: &'static str) {
        let mut player = self.lock_to_draw(name);
        if player.phase == Phase::Outside {
            for &other in &player.pools {
                assert!(
                    format::hash(other) != format::hash(name),
                    "two pools are named `{name}`, so their values could not be told apart\n\
                     Give each its own name."
                );
            }
            player.pools.push(name);
        }
    }

    /// A number from `low` to `high`, stored in `width` bytes.
    #[export_name = "__sanitizer_fuzzpath_number"]
    #[inline(never)]
    #[track_caller]
    pub fn number(
        &self,
        name: &str,
        tag: Tag,
        width: usize,
        [low, high]: [i128; 2],
        choices: Choices,
    ) -> i128 {
        if low > high {
            choices.refuse(name, [low, high]);
        }
        let given =
            self.text().and_then(|(text, is_in_step)| text.number(name, is_in_step, [low, high]));
        let value = self.given_or_drawn(given, Draw::new(name, tag), width, [low, high], choices);
        self.text.as_ref().inspect(|text| text.settle_number(value, &[]));
        value
    }

    /// The index of one of `len` options, which `shown` gives the texts of.
    #[export_name = "__sanitizer_fuzzpath_pick"]
    #[inline(never)]
    #[track_caller]
    pub fn pick(&self, name: &str, len: usize, shown: &dyn Fn(usize) -> String) -> usize {
        let (ends, draw) = ([0, len as i128 - 1], Draw::new(name, Tag::Unsigned));
        if len == 0 {
            Choices::List.refuse(name, ends);
        }
        let Some((text, is_in_step)) = self.text() else {
            return self.given_or_drawn(None, draw, 4, ends, Choices::List) as usize;
        };
        let options = Vec::from_iter((0..len).map(shown));
        let given = text.pick(name, is_in_step, &options).map(|it| it as i128);
        let index = self.given_or_drawn(given, draw, 4, ends, Choices::List);
        text.settle_number(index, &options);
        index as usize
    }

    #[inline(always)]
    #[track_caller]
    fn given_or_drawn(
        &self,
        given: Option<i128>,
        draw: Draw,
        width: usize,
        [low, high]: [i128; 2],
        choices: Choices,
    ) -> i128 {
        let mut player = self.lock_to_draw(draw.name);
        let (simplest, count) = (0.clamp(low, high), high - low + 1);
        let value = match player.source(draw.key, draw.tag) {
            Source::Stored(tag, bytes) => match format::number(tag, bytes) {
                stored if (low..=high).contains(&stored) => stored,
                stored => low + (stored - low).rem_euclid(count),
            },
            Source::Random(entropy) if matches!(choices, Choices::MostlySmall) => {
                low + (entropy.mostly_small(high) - low).rem_euclid(count)
            }
            Source::Random(entropy) => low + i128::from(entropy.below(count as u128)),
            Source::Nothing => given.unwrap_or(simplest),
        };
        player.settle(draw, value.abs_diff(simplest) as u64, &value.to_le_bytes()[..width], true);
        value
    }

    #[export_name = "__sanitizer_fuzzpath_chance"]
    #[inline(never)]
    #[track_caller]
    pub fn chance(&self, name: &str, probability: f64) -> bool {
        assert!((0.0..=1.0).contains(&probability), "the chance of `{name}` is not from 0 to 1");
        let given =
            self.text().and_then(|(text, is_in_step)| text.chance(name, is_in_step, probability));
        let (mut player, draw) = (self.lock_to_draw(name), Draw::new(name, Tag::Unsigned));
        let skewed = player.skewed(draw.key, probability);
        let happens = match player.source(draw.key, draw.tag) {
            _ if probability == 0.0 || probability == 1.0 => probability == 1.0,
            Source::Stored(tag, bytes) => format::number(tag, bytes) & 1 == 1,
            Source::Random(entropy) => entropy.chance(skewed),
            Source::Nothing => given == Some(true),
        };
        player.count(if happens { Count::ChanceCame } else { Count::ChanceMissed }, draw.key, name);
        player.settle(draw, happens.into(), &[happens.into()], happens);
        happens
    }

    /// One of `others` to run in place of the usual thread, at a decision of the thread `from`.
    #[cfg(feature = "shuttle")]
    #[export_name = "__sanitizer_fuzzpath_switch"]
    #[inline(never)]
    pub fn switch(&self, from: usize, others: &[usize], probability: f64) -> Option<usize> {
        let mut player = self.lock();
        if others.is_empty() || player.phase != Phase::Outside && !player.is_in_step() {
            return None;
        }
        let given = self.text.as_ref().and_then(|text| text.switch(from, player.is_in_step()));
        let mut draw = Draw::new("switch", Tag::Unsigned);
        draw.key = draw.key.wrapping_add(from as u32) & !format::LONE;
        let to = match player.source(draw.key, draw.tag) {
            Source::Stored(tag, bytes) => {
                others.iter().find(|&&other| other as i128 + 1 == format::number(tag, bytes))
            }
            Source::Random(entropy) => entropy
                .chance(probability)
                .then(|| &others[entropy.below(others.len() as u128) as usize]),
            Source::Nothing => others.iter().find(|&&other| Some(other) == given),
        };
        let value = to.map_or(0, |&to| to as u32 + 1);
        player.settle(draw, value.into(), &value.to_le_bytes(), to.is_some());
        if let Some((text, &to)) = self.text.as_ref().zip(to) {
            text.show_switch([from, to], player.is_in_step());
        }
        to.copied()
    }

    /// The bytes for a type of this size hint.
    #[export_name = "__sanitizer_fuzzpath_bytes"]
    #[inline(never)]
    #[track_caller]
    pub fn bytes(
        &self,
        name: &str,
        (type_name, hint): (&'static str, SizeHint),
        describe: Describe,
    ) -> Vec<u8> {
        let given =
            self.text().and_then(|(text, is_in_step)| text.bytes(name, is_in_step, describe));
        let (least, most) = hint;
        let (mut player, draw) = (self.lock_to_draw(name), Draw::new(name, Tag::Bytes));
        let mut bytes = match player.source(draw.key, draw.tag) {
            Source::Stored(_, bytes) => bytes.to_vec(),
            Source::Random(entropy) => {
                // A string ends at its first byte that is not UTF-8.
                let mask = if most.is_none() && entropy.generate() & 1 == 0 { 0x7f } else { 0xff };
                let usual = (USUAL_EXTRA >> (entropy.generate() % 4)) + 1;
                let extra = (entropy.generate() % u64::from(usual)) as usize;
                let mut bytes = vec![0; most.unwrap_or(least.saturating_add(extra)).min(MAX_VALUE)];
                bytes.fill_with(|| entropy.take(1) as u8 & mask);
                bytes
            }
            Source::Nothing => given.unwrap_or_default(),
        };
        fit(&mut bytes, hint);
        self.text.as_ref().inspect(|text| text.settle_bytes(&bytes, type_name, describe));
        player.settle(draw, describe as usize as u64, &bytes, true);
        bytes
    }

    /// Replaces bytes that a type refused by others, which depend on nothing else.
    #[export_name = "__sanitizer_fuzzpath_retry"]
    #[inline(never)]
    #[track_caller]
    pub fn retry(name: &str, bytes: &mut Vec<u8>, attempt: usize) {
        const MOST_ATTEMPTS: usize = 1000;
        assert!(attempt < MOST_ATTEMPTS, "the type of `{name}` refuses nearly all bytes");
        let mut entropy = Entropy::new(bytes);
        bytes.push(0);
        bytes.fill_with(|| entropy.generate() as u8);
    }

    /// A new identity for the `number`th value of a pool.
    #[export_name = "__sanitizer_fuzzpath_put"]
    #[inline(never)]
    #[track_caller]
    pub fn put(&self, pool: &str, number: u32, ids: &mut Vec<(u64, u32)>) {
        let mut player = self.lock_to_draw(pool);
        let id = player.make();
        ids.push((id, number));
        self.text.as_ref().inspect(|text| text.follow(|script| script.make(pool, id)));
        if player.is_in_step() && self.wants_text {
            player.report(Event::Made, [id, 0], format!("{pool}{number}").as_bytes());
            player.report(Event::Writes, [id, 0], &[]);
        }
    }

    /// The index of one of a pool's values, which are given as identities and numbers.
    #[export_name = "__sanitizer_fuzzpath_refer"]
    #[inline(never)]
    #[track_caller]
    pub fn refer(&self, pool: &str, ids: &[(u64, u32)], access: Event, is_taken: bool) -> usize {
        let (mut player, draw) = (self.lock_to_draw(pool), Draw::new(pool, Tag::Reference));
        if ids.is_empty() {
            match player.takes.iter().filter(|&&key| key == draw.key).count() {
                0 => panic!("the pool `{pool}` is empty\nAdd `.needs(&pool)` to this step."),
                taken => panic!(
                    "the pool `{pool}` is empty, since this step has taken {taken} from it\n\
                     `.needs` asks for only one value. Add `.when(pool.len() >= {})`.",
                    taken + 1
                ),
            }
        }
        let given = self
            .text
            .as_ref()
            .and_then(|text| text.follow(|script| script.refer(pool, ids, player.is_in_step())));
        let index = match player.source(draw.key, draw.tag) {
            Source::Stored(tag, bytes) => {
                let wanted = format::number(tag, bytes) as u64;
                ids.iter().rposition(|&(id, _)| id == wanted).unwrap_or(0)
            }
            Source::Random(entropy) => entropy.below(ids.len() as u128) as usize,
            Source::Nothing => given.unwrap_or(0),
        };
        let (id, number) = ids[index];
        player.settle(draw, 0, &id.to_le_bytes(), true);
        if is_taken {
            if player.is_in_step() {
                player.takes.push(draw.key);
            }
            if let Some(at) = player.live.iter().position(|&live| live == id) {
                player.live.swap_remove(at);
            }
        }
        if self.wants_text && player.is_draw_shown {
            let variable = format!("{pool}{number}");
            player.report(Event::Shown, [0; 2], variable.as_bytes());
            self.text
                .as_ref()
                .inspect(|text| text.show_reference(pool, player.is_in_step(), &variable));
            player.report(access, [id, (!player.is_in_step()).into()], &[]);
        }
        index
    }

    #[export_name = "__sanitizer_fuzzpath_touch"]
    #[inline(never)]
    pub fn touch(&self, access: Event, hash: &dyn Fn(&mut DefaultHasher)) {
        if self.wants_text {
            let mut hasher = DefaultHasher::new();
            hash(&mut hasher);
            let player = self.lock();
            player.report(access, [hasher.finish(), (!player.is_in_step()).into()], &[]);
        }
    }

    /// Prints the last draw.
    #[export_name = "__sanitizer_fuzzpath_show"]
    #[inline(never)]
    pub fn show(&self, name: &str, value: &dyn Debug) {
        if (self.wants_text || self.text.is_some()) && self.lock().is_draw_shown {
            let is_in_step = self.lock().is_in_step();
            self.say(
                Event::Shown,
                format_args!("{name}{}{value:?}", if is_in_step { ": " } else { " = " }),
            );
            self.text.as_ref().inspect(|text| text.show(name, is_in_step, value));
        }
    }

    /// The lock is not held while the text is made, since that runs the target's code.
    #[export_name = "__sanitizer_fuzzpath_say"]
    #[inline(never)]
    pub fn say(&self, event: Event, text: fmt::Arguments) {
        if self.wants_text {
            let text = text.to_string();
            self.lock().report(event, [0; 2], text.as_bytes());
        }
    }
}

impl Drop for Shared {
    #[export_name = "__sanitizer_fuzzpath_finish"]
    #[inline(never)]
    fn drop(&mut self) {
        self.lock().finish();
    }
}
