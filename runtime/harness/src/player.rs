//! Plays a stored timeline: which step comes next, and where each draw gets its value.
//!
//! All of this is inlined into [`crate::shared`], which keeps it out of the target's coverage.

use crate::entropy::{self, Entropy};
use crate::format::{self, Layout, Tag, LONE, MAX_STEPS, MOOD, OPEN};
use crate::interface::{Count, Event, Extension, Listener};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// What the closure of `Timeline::run` is being called for.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It is not being called.
    Outside,
    /// To learn which kinds are enabled, for an open step.
    Surveying,
    /// To run the step of this kind.
    Seeking(u32),
    /// That step has begun.
    Taken,
    /// To check the invariants, since one stands above the step.
    Checking,
    /// After the last step. A failure between steps belongs to no step, so a pinned timeline ends
    /// just before it, and would pass but for this call.
    Closing,
}

/// Where a draw gets its value.
pub enum Source<'a> {
    Stored(Tag, &'a [u8]),
    Random(&'a mut Entropy),
    /// The draw gives its simplest value.
    Nothing,
}

/// The step that is running, or the draw that is being made outside any.
#[derive(Default)]
struct Current {
    label: u32,
    /// From its first argument that is unused.
    arguments: Range<usize>,
    entropy: Option<Entropy>,
    mood: Option<u64>,
    made: u32,
}

pub struct Player {
    bytes: Vec<u8>,
    pub layout: Layout,
    pub listener: Option<&'static Listener>,
    /// The extension, if it wants counts, and if it wants pauses and this run can still have them.
    counter: Option<&'static Extension>,
    pauser: Option<&'static Extension>,
    /// No step from this one on has been used.
    horizon: usize,
    pub phase: Phase,
    current: Current,
    used_steps: Vec<bool>,
    used_arguments: Vec<bool>,
    /// The next step for `run` to look at, and the first that is unused.
    cursor: usize,
    first_unused: usize,
    taken: usize,
    /// The enabled kinds, each with the total of the weights so far.
    offers: Vec<(u32, u64)>,
    /// The kinds that the listener has heard of.
    listed: Vec<u32>,
    has_missed_invariant: bool,
    has_passed_lone_step: bool,
    /// The values now in pools.
    pub live: Vec<u64>,
    /// The names of the pools that were made outside `run`.
    pub pools: Vec<&'static str>,
    /// For each value that the step has taken, the hash of its pool's name.
    pub takes: Vec<u32>,
    made_outside: u32,
    /// The lone steps' kinds and labels, ascending, with their indices.
    lone_steps: Vec<((u32, u32), usize)>,
    lone_counts: Vec<(u32, u32)>,
    /// The randomness for lone draws that are not stored. One step uses it up, unless `run` left it.
    spare: Option<Entropy>,
    is_spare_endless: bool,
    /// Whether the last draw is part of the printed program.
    pub is_draw_shown: bool,
}

impl Player {
    #[inline(always)]
    pub fn new(
        bytes: &[u8],
        listener: Option<&'static Listener>,
        extension: Option<&'static Extension>,
    ) -> Self {
        let layout = Layout {
            steps: Vec::with_capacity((bytes.len() / format::STEP_HEAD + 1).min(MAX_STEPS)),
            arguments: Vec::with_capacity((bytes.len() / format::ARGUMENT_HEAD + 1).min(MAX_STEPS)),
        };
        let mut player = Self {
            bytes: Vec::new(),
            used_steps: Vec::new(),
            used_arguments: Vec::new(),
            counter: extension.filter(|it| it.wants_counts.load(Relaxed)),
            pauser: extension.filter(|it| it.wants_pauses.load(Relaxed)),
            horizon: 0,
            layout,
            listener,
            phase: Phase::Outside,
            current: Current::default(),
            cursor: 0,
            first_unused: 0,
            taken: 0,
            offers: Vec::new(),
            listed: Vec::new(),
            has_missed_invariant: false,
            has_passed_lone_step: false,
            live: Vec::new(),
            pools: Vec::new(),
            takes: Vec::new(),
            made_outside: 0,
            lone_steps: Vec::new(),
            lone_counts: Vec::new(),
            spare: None,
            is_spare_endless: false,
            is_draw_shown: false,
        };
        player.read(bytes);
        player
    }

    /// Makes these the bytes to play. They start with the steps that have been played, if any have.
    #[export_name = "__sanitizer_fuzzpath_read"]
    #[inline(never)]
    fn read(&mut self, bytes: &[u8]) {
        self.bytes = bytes.to_vec();
        self.layout.read(bytes);
        self.used_steps.resize(self.layout.steps.len(), false);
        self.used_arguments.resize(self.layout.arguments.len(), false);
        self.lone_steps.clear();
        for (index, step) in self.layout.steps.iter().enumerate() {
            if step.kind & LONE != 0 {
                let key = (step.kind, step.label);
                let at = self.lone_steps.partition_point(|&(other, _)| other <= key);
                self.lone_steps.insert(at, (key, index));
            }
        }
    }

    /// From now on, the run depends on more than the steps that have been played.
    #[inline(always)]
    pub fn forgo_pauses(&mut self) {
        self.pauser = None;
    }

    /// The label of the step that is sought or running.
    pub fn label(&self) -> u32 {
        self.current.label
    }

    #[inline(always)]
    pub fn count(&self, count: Count, key: u32, name: &str) {
        if let Some(extension) = self.counter {
            (extension.count)(count, key, name);
        }
    }

    /// The timeline is over.
    #[inline(always)]
    pub fn finish(&self) {
        self.count(Count::Length, self.taken as u32, "");
    }

    /// A chance under the step's mood, which rules some out and makes others likelier.
    #[inline(always)]
    pub fn skewed(&self, key: u32, probability: f64) -> f64 {
        match self.current.mood.filter(|_| self.is_in_step()) {
            Some(mood) => {
                (probability * entropy::favour(mood, key) as f64).min(probability.max(0.5))
            }
            None => probability,
        }
    }

    #[inline(always)]
    pub fn value(&self, range: &Range<usize>) -> &[u8] {
        &self.bytes[range.clone()]
    }

    #[inline(always)]
    pub fn report(&self, event: Event, numbers: [u64; 2], bytes: &[u8]) {
        if let Some(listener) = self.listener {
            (listener.report)(event, numbers[0], numbers[1], bytes.as_ptr(), bytes.len());
        }
    }

    #[inline(always)]
    pub fn is_in_step(&self) -> bool {
        matches!(self.phase, Phase::Taken | Phase::Checking)
    }

    /// Decides what the next call of `run`'s closure is for. False if there is to be none.
    #[inline(always)]
    pub fn next_pass(&mut self) -> bool {
        let next = match self.phase {
            Phase::Surveying => self.draw_kind().map(Phase::Seeking),
            Phase::Taken if self.has_missed_invariant => Some(Phase::Checking),
            Phase::Seeking(kind) => {
                self.count(Count::Skipped, kind, "");
                None
            }
            Phase::Closing => {
                if self.offers.is_empty() {
                    self.report(Event::Stuck, [0; 2], &[]);
                }
                Some(Phase::Outside)
            }
            _ => None,
        };
        self.has_missed_invariant = false;
        self.phase = match next {
            Some(phase) => phase,
            None => self.next_step(),
        };
        self.phase != Phase::Outside
    }

    #[inline(always)]
    fn draw_kind(&mut self) -> Option<u32> {
        if let Some(mood) = self
            .current
            .mood
            .filter(|&mood| self.offers.iter().any(|it| entropy::favour(mood, it.0) > 0))
        {
            let (mut plain, mut total) = (0, 0);
            for (kind, so_far) in &mut self.offers {
                total += (*so_far - plain) * entropy::favour(mood, *kind);
                (plain, *so_far) = (*so_far, total);
            }
        }
        let total = self.offers.last()?.1;
        let bits = self.current.entropy.as_mut().map_or(0, |entropy| entropy.take(4));
        let point = ((u128::from(bits) * u128::from(total)) >> 32) as u64;
        self.offers.iter().find(|offer| offer.1 > point).map(|offer| offer.0)
    }

    #[inline(always)]
    fn next_step(&mut self) -> Phase {
        if let Some(extension) = self.pauser.filter(|_| {
            self.horizon <= self.cursor && (1..self.layout.steps.len()).contains(&self.cursor)
        }) {
            if let Some(other) =
                (extension.pause)(self.layout.steps[self.cursor - 1].bytes.end, self.bytes.len())
            {
                self.read(other);
            }
        }
        while self.cursor < self.layout.steps.len() && self.taken < MAX_STEPS {
            let (index, kind) = (self.cursor, self.layout.steps[self.cursor].kind);
            // Open steps that follow a draw still to come are the future of that draw.
            if kind == OPEN && self.has_passed_lone_step {
                break;
            }
            self.cursor += 1;
            if self.used_steps[index] {
                continue;
            }
            if kind & LONE != 0 {
                self.has_passed_lone_step = true;
                continue;
            }
            self.load(index);
            if kind == OPEN {
                self.forgo_pauses();
                self.offers.clear();
                if self.cursor == self.layout.steps.len() {
                    let seed = self.current.entropy.map_or(0, |mut entropy| entropy.generate());
                    self.spare = Some(Entropy::new(&seed.to_be_bytes()));
                    self.is_spare_endless = true;
                }
                return Phase::Surveying;
            }
            if self.are_references_live() {
                return Phase::Seeking(kind);
            }
            self.count(Count::Skipped, kind, "");
        }
        self.report(Event::Ended, [0; 2], &[]);
        self.offers.clear();
        self.takes.clear();
        Phase::Closing
    }

    #[inline(always)]
    fn load(&mut self, index: usize) {
        let step = &self.layout.steps[index];
        let arguments = &self.layout.arguments[step.arguments.clone()];
        let (mut entropy, mut mood) = (None, None);
        for seed in arguments.iter().filter(|argument| argument.tag == Tag::Seed) {
            match seed.name {
                MOOD => mood = Some(format::number(Tag::Seed, self.value(&seed.value)) as u64),
                _ => entropy = Some(Entropy::new(self.value(&seed.value))),
            }
        }
        self.current = Current {
            label: step.label,
            arguments: step.arguments.clone(),
            entropy,
            mood,
            made: 0,
        };
        self.horizon = self.horizon.max(index + 1);
        self.used_steps[index] = true;
        self.takes.clear();
    }

    #[inline(always)]
    fn are_references_live(&self) -> bool {
        for argument in &self.layout.arguments[self.current.arguments.clone()] {
            if argument.tag == Tag::Reference {
                let id = format::number(Tag::Reference, self.value(&argument.value)) as u64;
                if (id >> 32) as u32 != self.current.label && !self.live.contains(&id) {
                    return false;
                }
            }
        }
        true
    }

    /// Whether to run this kind of step now. A weight of 0 disables it.
    #[inline(always)]
    #[track_caller]
    pub fn offer(&mut self, name: &str, weight: u32) -> bool {
        let kind = format::hash(name);
        if self.listener.is_some() {
            self.list(kind);
        }
        if !matches!(self.phase, Phase::Surveying | Phase::Checking) {
            self.count(if weight == 0 { Count::Disabled } else { Count::Enabled }, kind, name);
        }
        match self.phase {
            _ if weight == 0 => {}
            Phase::Surveying | Phase::Closing => {
                for offer in &self.offers {
                    assert!(
                        offer.0 != kind,
                        "two enabled steps are named `{name}`, and the second would never run\n\
                         Give each its own name, or make them one step that draws what to do."
                    );
                }
                let total = self.offers.last().map_or(0, |offer| offer.1) + u64::from(weight);
                self.offers.push((kind, total));
            }
            Phase::Seeking(sought) if sought == kind => {
                self.phase = Phase::Taken;
                self.count(Count::Ran, kind, name);
                self.begin(kind, name);
                return true;
            }
            _ => {}
        }
        false
    }

    /// The same for all kinds at once, whose names differ.
    #[inline(always)]
    pub fn offer_all(&mut self, offers: &[Offer]) -> Option<usize> {
        // A hunted target reads its input in other ways too.
        self.forgo_pauses();
        if self.listener.is_some() && self.listed.is_empty() {
            for offer in offers {
                self.listed.push(offer.kind);
                self.report(Event::Listed, [offer.kind.into(), 0], &[]);
            }
        }
        let mut total = 0;
        for (index, offer) in offers.iter().enumerate() {
            match self.phase {
                _ if offer.weight == 0 => {}
                Phase::Surveying | Phase::Closing => {
                    total += u64::from(offer.weight);
                    self.offers.push((offer.kind, total));
                }
                Phase::Seeking(kind) if kind == offer.kind => {
                    self.phase = Phase::Taken;
                    self.begin(kind, offer.name);
                    return Some(index);
                }
                _ => {}
            }
        }
        None
    }

    #[inline(always)]
    fn list(&mut self, kind: u32) {
        for &known in &self.listed {
            if known == kind {
                return;
            }
        }
        self.listed.push(kind);
        self.report(Event::Listed, [kind.into(), 0], &[]);
    }

    #[inline(always)]
    fn begin(&mut self, kind: u32, name: &str) {
        self.taken += 1;
        self.report(Event::Step, [kind.into(), self.current.label.into()], name.as_bytes());
    }

    /// Whether to check an invariant now.
    #[inline(always)]
    pub fn offer_invariant(&mut self) -> bool {
        self.has_missed_invariant |= matches!(self.phase, Phase::Seeking(_));
        self.is_in_step() && !self.has_missed_invariant
    }

    /// Starts a draw under the hash of its name. [`Self::settle`] ends it.
    #[inline(always)]
    pub fn source(&mut self, key: u32, tag: Tag) -> Source<'_> {
        if self.phase == Phase::Outside && !self.load_lone_step(key | LONE) {
            return self.spare.as_mut().map_or(Source::Nothing, Source::Random);
        }
        let is_number = |tag| matches!(tag, Tag::Unsigned | Tag::Signed);
        for index in self.current.arguments.clone() {
            let stored = &self.layout.arguments[index];
            let is_like = stored.tag == tag || is_number(stored.tag) && is_number(tag);
            if is_like && stored.name == key as u16 && !self.used_arguments[index] {
                self.used_arguments[index] = true;
                self.current.arguments.start += usize::from(index == self.current.arguments.start);
                return Source::Stored(stored.tag, &self.bytes[stored.value.clone()]);
            }
        }
        self.current.entropy.as_mut().map_or(Source::Nothing, Source::Random)
    }

    /// False if the timeline does not store this draw. An open step that is next stands in then.
    #[inline(always)]
    fn load_lone_step(&mut self, kind: u32) -> bool {
        let known = self.lone_counts.iter().position(|count| count.0 == kind);
        let at = known.unwrap_or(self.lone_counts.len());
        if known.is_none() {
            self.lone_counts.push((kind, 0));
        }
        let label = self.lone_counts[at].1;
        self.lone_counts[at].1 = label.wrapping_add(1);
        if self.taken >= MAX_STEPS {
            self.spare = None;
            return false;
        }
        let at = self.lone_steps.partition_point(|&(key, _)| key < (kind, label));
        if let Some(&(_, index)) = self.lone_steps.get(at).filter(|step| step.0 == (kind, label)) {
            self.load(index);
            return true;
        }
        // A later part of another timeline may hold it.
        self.forgo_pauses();
        while self.used_steps.get(self.first_unused) == Some(&true) {
            self.first_unused += 1;
        }
        let next = self.layout.steps.get(self.first_unused);
        if self.spare.is_none() && next.is_some_and(|step| step.kind == OPEN) {
            self.load(self.first_unused);
            self.spare = self.current.entropy;
        }
        self.current = Current { label, ..Current::default() };
        false
    }

    /// Reports a draw's value. Outside a step it is a step of its own, if it `is_event`.
    #[inline(always)]
    pub fn settle(&mut self, draw: Draw, distance: u64, value: &[u8], is_event: bool) {
        self.is_draw_shown = is_event;
        if self.phase == Phase::Outside {
            self.is_draw_shown &= self.taken < MAX_STEPS;
            if !self.is_draw_shown {
                return;
            }
            if self.current.arguments.end == 0 && !self.is_spare_endless {
                self.spare = None;
            }
            self.begin(draw.key | LONE, draw.name);
        }
        let about = (draw.tag as u64) << 16 | u64::from(draw.key as u16);
        self.report(Event::Argument, [about, distance], value);
    }

    /// The identity of a value that is being put in a pool.
    #[inline(always)]
    pub fn make(&mut self) -> u64 {
        let id = if self.is_in_step() {
            self.current.made += 1;
            u64::from(self.current.label) << 32 | u64::from(self.current.made - 1)
        } else {
            self.made_outside += 1;
            (!self.made_outside).into()
        };
        self.live.push(id);
        id
    }
}

/// A kind of step, among many that are offered at once.
pub struct Offer {
    pub(crate) name: &'static str,
    kind: u32,
    pub weight: u32,
}

impl Offer {
    #[export_name = "__sanitizer_fuzzpath_new_offer"]
    #[inline(never)]
    pub fn new(name: &'static str) -> Self {
        Self { name, kind: format::hash(name), weight: 0 }
    }
}

/// What a draw is stored and printed as.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub name: &'a str,
    pub key: u32,
    pub tag: Tag,
}

impl<'a> Draw<'a> {
    #[inline(always)]
    pub fn new(name: &'a str, tag: Tag) -> Self {
        Self { name, key: format::hash(name), tag }
    }
}
