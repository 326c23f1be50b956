//! Answers the subcommand's questions about the variants of a failing input, for `explain`.

use super::context::{done, of_file, Context};
use crate::common::events::Event;
use crate::common::failure::{Frame, Meaning};
use crate::common::oracle::{Answer, Question, Traced};
use crate::common::{history, wire};
use crate::executor::{
    self, Decoder, Halt, Likeness, Observation, Observe, Shortcuts, Steps, Variants,
};
use crate::process::channel::Channel;
use crate::process::frames;
use crate::process::limits::Limits;
use crate::structure::{Mending, Seals, Tracer};
use crate::sys::trace::{address_of, Trace};
use std::time::{Duration, Instant};

/// How long a run must last, at the least, to be taken for a hang.
const BRIEF: Duration = Duration::from_millis(50);
/// After this many real hangs, the short time limit is trusted.
const DOUBTS: u32 = 3;
/// Each doubt takes a second or more, so with less time than this there are none.
const TIME_FOR_DOUBTS: Duration = Duration::from_secs(20);
/// How often the failure gets to show itself under the shortcuts.
const TRIES: u32 = 20;

pub fn run(context: &Context, descriptor: i32) -> Result<i32, Halt> {
    let options = &context.options;
    let (file, input) = options.only_input()?;
    let channel = Channel::adopt(descriptor);
    let channel = channel.ok_or_else(|| "the subcommand's channel is not open".to_owned())?;
    if history::parse(&input).is_some() {
        return Err(format!("{} holds several inputs, and only one can be explained\nShrink it with `cargo fuzzpath tmin`, which shows them.", file.display()).into());
    }
    let (limits, allowed) = (options.limits(), options.total_time.unwrap_or(Duration::MAX));
    let (failure, took) =
        executor::first_failure(file, &input, options.first_limits(file), "explain")?;
    // A set-up may take a lock, so this comes before a process that keeps one alive.
    let meaning = context.meaning(&input);
    let time = Some(executor::short_limit(BRIEF, &failure, took));
    let doubts = if allowed >= TIME_FOR_DOUBTS { DOUBTS } else { 0 };
    let shortcuts = Shortcuts { shares_set_up: true, goes_on: false, time, doubts };
    let mut oracle = Oracle {
        variants: Variants::of(failure.clone(), limits)?,
        limits,
        is_typed: matches!(meaning, Some(Meaning::Typed { .. })),
        decoder: None,
        seals: (meaning != Some(Meaning::Bytes) || failure.was_stopped()).then(Seals::default),
        time_for_seals: allowed / 3,
    };
    oracle.variants.restart(limits, shortcuts)?;
    // A failure may need a set-up of its own. A flaky one only loses some speed here.
    if !oracle.shows(&input)? {
        oracle.variants.restart(limits, Shortcuts { shares_set_up: false, ..shortcuts })?;
    }
    let mut failure = context.named(of_file(failure, file));
    failure.input.meaning = meaning;
    context.send(Event::Found { failure });

    while let Some(question) = channel.receive(&mut || false).and_then(|it| wire::decode(&it)) {
        channel.send(&match question {
            Question::Judge { input } => wire::encode(&oracle.judge(&input)?),
            Question::Trace { input, most } => wire::encode(&oracle.trace(input, most)?),
            Question::Decode { input } => wire::encode(&oracle.decode(&input)?),
            Question::Locate { sites } => {
                wire::encode(&Vec::from_iter(sites.into_iter().map(locate)))
            }
        });
    }
    Ok(done())
}

fn locate(site: u32) -> Vec<Frame> {
    frames::own_at(address_of(site)).collect()
}

struct Oracle {
    variants: Variants,
    limits: Limits,
    is_typed: bool,
    decoder: Option<Decoder>,
    /// The checksums, once they have been looked for.
    seals: Option<Seals>,
    time_for_seals: Duration,
}

fn answer(likeness: Likeness) -> Answer {
    match likeness {
        Likeness::Passed => Answer::Passed,
        Likeness::Same(_) => Answer::SameFailure,
        Likeness::Other(_) => Answer::OtherFailure,
    }
}

impl Oracle {
    fn judge(&mut self, input: &[u8]) -> Result<Answer, Halt> {
        self.variants.judge(input, &Observe::default(), &mut Observation::default()).map(answer)
    }

    fn shows(&mut self, input: &[u8]) -> Result<bool, Halt> {
        for _ in 0..TRIES {
            if self.judge(input)? == Answer::SameFailure {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn trace(&mut self, mut input: Vec<u8>, most: usize) -> Result<Traced, Halt> {
        let original = self.variants.original().input.bytes.clone();
        let mut tracer =
            Traces { variants: &mut self.variants, last: Default::default(), end: None };
        let seals = self.seals.get_or_insert_with(|| {
            let mut seals = Seals::default();
            tracer.end = Instant::now().checked_add(self.time_for_seals);
            // What has been found by then holds.
            let _ = seals.survey(&mut tracer, &original);
            tracer.end = None;
            seals
        });
        if seals.are_known() {
            let mut mending = Mending::new(&mut tracer, seals);
            mending.trace(&input)?;
            input = mending.input;
        }
        let (observe, mut seen) =
            (Observe { branches: most, usage: true, ..Observe::default() }, Observation::default());
        let answer = answer(self.variants.judge(&input, &observe, &mut seen)?);
        let (branches, total) = seen.branches;
        Ok(Traced { answer, branches, total, time: seen.usage.processor_time })
    }

    fn decode(&mut self, input: &[u8]) -> Result<Option<Meaning>, Halt> {
        if self.is_typed {
            let decoder = self.decoder.get_or_insert_with(|| Decoder::new(self.limits, input));
            return Ok(decoder
                .describe(input)
                .map(|it| Meaning::Typed { debug: it.trim_end().into() }));
        }
        let mut seen = Observation::default();
        self.variants.judge(input, &Observe::steps(Steps::Described), &mut seen)?;
        Ok(seen.meaning(input))
    }
}

/// Traces variants, up to a moment.
struct Traces<'a> {
    variants: &'a mut Variants,
    last: (Trace, bool),
    end: Option<Instant>,
}

impl Tracer for Traces<'_> {
    fn trace(&mut self, input: &[u8]) -> Result<(), Halt> {
        if self.end.is_some_and(|end| Instant::now() > end) {
            return Err(Halt::Stopped);
        }
        self.last = self.variants.trace(input)?;
        Ok(())
    }

    fn last(&self) -> &Trace {
        &self.last.0
    }

    fn has_kept_failure(&self) -> Option<bool> {
        Some(self.last.1)
    }
}
