//! Answers questions about one input: what it decodes to, and which path it takes.

use super::context::{of_file, Context};
use crate::base::sorted::SortedMap;
use crate::common::branch::Test;
use crate::common::events::Event;
use crate::common::exit;
use crate::common::failure::{Failure, Frame, Input};
use crate::common::history::{self, Entry};
use crate::executor::{self, Executor, Forked, Halt, Observation, Observe, Outcome};
use crate::process::frames;
use crate::process::monitor::Output;
use crate::sys::branches::MAX_BRANCHES;
use crate::sys::trace::address_of;

/// Reports what the input decodes to.
pub fn value(context: &Context) -> Result<i32, Halt> {
    let (file, bytes) = context.options.only_input()?;
    // The earlier inputs of a history come first.
    for Entry { input, .. } in history::entries(&bytes).split_last().map_or(&[][..], |it| it.1) {
        let meaning = Some(executor::meaning(input, context.options.limits())?);
        context.send(Event::Decoded { input: Input { bytes: input.to_vec(), meaning } });
    }
    let input =
        Input { meaning: Some(executor::meaning(&bytes, context.options.limits())?), bytes };
    input.timeline().inspect(|it| context.send_skipped(file, it.unknown_steps, &it.problems));
    context.send(Event::Decoded { input });
    Ok(exit::OK)
}

/// Reports the branches that the input takes, and its failure if it has one.
pub fn path(context: &Context) -> Result<i32, Halt> {
    let (file, input) = context.options.only_input()?;
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    executor.monitor.settings.hash_seed = context.options.seed;
    let (observe, mut seen) =
        (Observe { branches: MAX_BRANCHES, ..Observe::default() }, Observation::default());
    let outcome = executor.run(&input, &observe, &mut seen)?;

    let (listed, total) = &seen.branches;
    let listed = listed.iter().filter(|branch| branch.test != Test::Texts);
    let (sites, branches) = own_branches(&Vec::from_iter(listed.map(|it| address_of(it.site))));
    context.send(Event::Path { sites, branches, is_cut: *total > MAX_BRANCHES as u64 });
    if let Outcome::Failed(failure) = outcome {
        context.send(Event::Found {
            failure: context.named(of_file(Failure { input: input.into(), ..*failure }, file)),
        });
    }
    Ok(exit::OK)
}

/// The places in the user's code that a run passed, and their indices in the order passed.
fn own_branches(addresses: &[usize]) -> (Vec<Frame>, Vec<usize>) {
    let mut sites: Vec<Frame> = Vec::new();
    let (mut by_address, mut by_place) = (SortedMap::default(), SortedMap::default());
    let mut site_at = |address| {
        *by_address.entry(address, || {
            let frame = frames::traced_at(address).next().filter(is_of_interest)?;
            Some(*by_place.entry(frame.clone(), || {
                sites.push(frame);
                sites.len() - 1
            }))
        })
    };
    // One branch in the source is often several in the binary. It only comes again when one of
    // those does.
    let (mut branches, mut met) = (Vec::new(), Vec::new());
    for &address in addresses {
        let Some(site) = site_at(address) else { continue };
        if branches.last() != Some(&site) || met.contains(&address) {
            branches.push(site);
            met.clear();
        }
        met.push(address);
    }
    (sites, branches)
}

/// The decoding of a typed input would bury the branches that its author came for.
fn is_of_interest(frame: &Frame) -> bool {
    frame.line != 0 && !frame.file.split('/').any(|folder| folder.starts_with("arbitrary-1."))
}
