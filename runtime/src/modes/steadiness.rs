//! Tells a stateful target that does not repeat itself so, with the first step at which two runs differ.

use super::context::{frame_line, Context};
use crate::base::sorted::sort_by_key;
use crate::common::branch::{Branch, Test};
use crate::common::events::Event;
use crate::common::failure::Frame;
use crate::executor::{Forked, Observation, Observe, Steps};
use crate::input::steps::Program;
use crate::process::frames;
use crate::process::monitor::Output;
use crate::sys::trace::address_of;
use crate::sys::{journal, symbols};
use std::time::{Duration, Instant};

/// So many of the longest inputs are each run so often, since two hash maps may have one order by chance.
const INPUTS: usize = 4;
const RUNS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_BRANCHES: usize = 1 << 19;

/// What one run did.
struct Run {
    program: Program,
    branches: Vec<Branch>,
    has_failed: bool,
}

/// Runs some of these timelines in fresh processes. Gives false once it has told of a difference.
pub fn check(context: &Context, mut inputs: Vec<Vec<u8>>, tend: &mut dyn FnMut()) -> bool {
    let (started, executor) =
        (Instant::now(), Forked::new(context.options.limits(), Output::Capture));
    let Some(mut executor) = executor.ok().filter(|_| journal::harness_version().is_some()) else {
        return true;
    };
    let mut run = |input: &[u8]| {
        let (observe, mut seen) = (
            Observe { branches: MOST_BRANCHES, ..Observe::steps(Steps::Described) },
            Observation::default(),
        );
        let outcome = executor
            .run_afresh(&mut [input].into_iter(), &observe, &mut seen, &mut |_| tend())
            .ok()?;
        Some(Run {
            program: seen.program(input)?,
            branches: seen.branches.0,
            has_failed: outcome.is_failure(),
        })
    };
    sort_by_key(&mut inputs, |input| input.len());
    for input in inputs.iter().rev().take(INPUTS).take_while(|_| started.elapsed() < PATIENCE) {
        let Some(first) = run(input) else { continue };
        let later = (1..RUNS).take_while(|&count| count == 1 || started.elapsed() < PATIENCE);
        if let Some(place) =
            later.map_while(|_| run(input)).find_map(|other| difference(&first, &other))
        {
            let message = format!(
                "the target does not repeat itself: two runs of one timeline first differ {place}\n\
                 Its failures may not come back or shrink. Look there for a clock, a thread, a random number or the order of a hash map."
            );
            context.send(Event::Unsteady { message });
            return false;
        }
    }
    true
}

/// Where two runs first differ, in words.
fn difference(first: &Run, other: &Run) -> Option<String> {
    let (len, text) = (first.program.steps.len(), |index| first.program.text(index));
    // Stretch 0 comes before the first step, and the last after all of them.
    (0..len + 2).find_map(|stretch| {
        let step = stretch.checked_sub(1);
        let place = match step.map(|it| (it, text(it))) {
            None => "before the first step".to_owned(),
            Some((index, Some(text))) => format!("in step {}, `{text}`", index + 1),
            Some(_) => "after the last step".to_owned(),
        };
        let theirs = step.and_then(|it| other.program.text(it));
        // A hash map is printed in any order.
        let is_other =
            step.is_some_and(|it| first.program.steps.get(it) != other.program.steps.get(it));
        let ends = |run: &Run| run.has_failed && stretch == run.program.branches.len();
        match parting(first.edges(stretch), other.edges(stretch)) {
            _ if is_other && theirs.is_some() => {
                Some(format!("{place}, where the other has `{}`", theirs?))
            }
            Some(frame) => Some(format!("{place}, in {}", frame_line(frame))),
            None if ends(first) != ends(other) => Some(format!("{place}, where only one fails")),
            None => is_other.then_some(place),
        }
    })
}

impl Run {
    /// The sites of the edges in a stretch, in order, unless the list ends before that does.
    fn edges(&self, stretch: usize) -> Option<Vec<u32>> {
        let marks = &self.program.branches;
        let start = stretch.checked_sub(1).map_or(Some(0), |before| marks.get(before).copied())?;
        let end = marks
            .get(stretch)
            .copied()
            .or((self.branches.len() < MOST_BRANCHES).then_some(self.branches.len()))?;
        Some(
            self.branches
                .get(start..end)?
                .iter()
                .filter(|it| it.test == Test::Edge)
                .map(|it| it.site)
                .collect(),
        )
    }
}

/// The first place in the user's code that two runs pass a different number of times. The order alone does not count, and
/// nor does how a hash map finds its keys.
fn parting(first: Option<Vec<u32>>, other: Option<Vec<u32>>) -> Option<Frame> {
    let (first, other) = first.zip(other).filter(|(first, other)| first != other)?;
    let sorted = [&first, &other].map(|sites| {
        let mut sorted = sites.clone();
        sort_by_key(&mut sorted, |&site| site);
        sorted
    });
    let times = |sites: &[u32], site: u32| {
        sites.partition_point(|&it| it <= site) - sites.partition_point(|&it| it < site)
    };
    let shared = first.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let mut sites = first[shared..]
        .iter()
        .chain(&other[shared..])
        .filter(|&&site| times(&sorted[0], site) != times(&sorted[1], site));
    let is_lookup =
        |it: &Frame| it.file.contains("hashbrown") || it.file.contains("/collections/hash/");
    sites.find_map(|&site| {
        let frames = symbols::resolve(address_of(site));
        let innermost = frames.first().filter(|it| it.line > 0 && frames::is_own(it))?;
        let is_key = [">::eq", ">::hash"].iter().any(|end| innermost.function.ends_with(end));
        (!is_key && !is_lookup(innermost)).then(|| innermost.clone())
    })
}
