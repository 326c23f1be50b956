//! Reports what each file of a corpus reaches and compares, from which the subcommand tells what blocks a search.

use super::context::Context;
use super::files::{self, Listing};
use crate::common::branch::{Branch, ComparedTexts, Test};
use crate::common::events::Event;
use crate::common::exit;
use crate::executor::{Forked, Halt, Meanwhile, Observation, Observe};
use crate::process::monitor::Output;
use crate::sys::trace::{Against, Numbers, Texts, Tracing};
use crate::sys::watch;

pub fn run(context: &Context) -> Result<i32, Halt> {
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    executor.monitor.settings.hash_seed = Some(1);
    context.send(Event::Blocks { offsets: watch::block_offsets() });
    let (files, mut next) = (Listing::of(&context.options.paths).files, 0);
    while next < files.len() {
        let inputs = &mut files[next..].iter().map_while(|(_, file)| files::read(file).ok());
        let observe = Observe::survey(Some(Tracing::Comparisons));
        executor.run_each(inputs, &observe, &mut Observation::default(), &mut |meanwhile| {
            if let Meanwhile::Passed { seen, .. } = meanwhile {
                next += 1;
                context.send(traced(seen));
            }
        })?;
        // This one has failed, or cannot be read.
        next += 1;
    }
    Ok(exit::OK)
}

fn traced(seen: &Observation) -> Event {
    let number = |&Numbers { site, width, value, against }: &Numbers| {
        let (test, other) = match against {
            Against::Constant(other) => (Test::Constant, other),
            Against::Variable(other) => (Test::Variable, other),
            Against::Cases(_) => (Test::Match, 0),
        };
        Branch { site, test, width, sides: [value, other] }
    };
    let text = |it: &Texts| {
        let [first, second] = it.sides().map(<[u8]>::to_vec);
        ComparedTexts { site: it.site, first, second }
    };
    Event::Traced {
        edges: seen.all_hits.iter().map(|hit| hit.edge).collect(),
        numbers: seen.trace.numbers.iter().map(number).collect(),
        texts: seen.trace.texts.iter().map(text).collect(),
    }
}
