//! Answers the subcommand's question for `explain`: does this input give the same failure as that?

use super::context::{done, of_file, Context};
use crate::common::events::{Answer, Event};
use crate::common::{history, wire};
use crate::executor::{self, Halt, Likeness, Observation, Observe, Shortcuts, Variants};
use crate::process::channel::Channel;
use std::time::Duration;

/// How long a run must last, at the least, to be taken for a hang.
const BRIEF: Duration = Duration::from_millis(50);
/// After this many real hangs, the short time limit is trusted.
const DOUBTS: u32 = 3;
/// How often the failure gets to show itself under the shortcuts.
const TRIES: u32 = 20;

pub fn run(context: &Context, descriptor: i32) -> Result<i32, Halt> {
    let (file, input) = context.options.only_input()?;
    let channel = Channel::adopt(descriptor);
    let channel = channel.ok_or_else(|| "the subcommand's channel is not open".to_owned())?;
    if history::parse(&input).is_some() {
        return Err(format!("{} holds several inputs, and only one can be explained\nShrink it with `cargo fuzzpath tmin`, which shows them.", file.display()).into());
    }
    let limits = context.options.limits();
    let (failure, took) = executor::first_failure(file, &input, limits, "explain")?;
    // A set-up may take a lock, so this comes before a process that keeps one alive.
    let meaning = context.meaning(&input);
    let time = Some(executor::short_limit(BRIEF, &failure, took));
    let shortcuts = Shortcuts { shares_set_up: true, time, doubts: DOUBTS };
    let mut variants = Variants::of(failure.clone(), limits)?;
    variants.restart(limits, shortcuts)?;
    // A failure may need a set-up of its own. A flaky one only loses some speed here.
    if !shows(&mut variants, &input)? {
        variants.restart(limits, Shortcuts { shares_set_up: false, ..shortcuts })?;
    }
    let mut failure = context.named(of_file(failure, file));
    failure.input.meaning = meaning;
    context.send(Event::Found { failure });

    while let Some(variant) = channel.receive(&mut || false) {
        channel.send(&wire::encode(&ask(&mut variants, &variant)?));
    }
    Ok(done())
}

fn ask(variants: &mut Variants, input: &[u8]) -> Result<Answer, Halt> {
    Ok(match variants.judge(input, &Observe::default(), &mut Observation::default())? {
        Likeness::Passed => Answer::Passed,
        Likeness::Same(_) => Answer::SameFailure,
        Likeness::Other(_) => Answer::OtherFailure,
    })
}

fn shows(variants: &mut Variants, input: &[u8]) -> Result<bool, Halt> {
    for _ in 0..TRIES {
        if ask(variants, input)? == Answer::SameFailure {
            return Ok(true);
        }
    }
    Ok(false)
}
