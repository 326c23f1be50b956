//! Answers questions about one input: what it decodes to, and which path it takes.

use crate::cage::{Cage, Ending, Output};
use crate::events::{Event, Finding};
use crate::failure::is_own;
use crate::options::Options;
use crate::sorted::SortedMap;
use crate::sys::branches::{BranchList, MAX_BRANCHES};
use crate::sys::symbols::{self, Frame};
use crate::{decode, exit, Result};

/// Reports what the input decodes to.
pub fn value(options: &Options) -> Result<i32> {
    let (file, input) = options.only_input()?;
    let value = &decode::decode(&input, options.limits())?;
    if let decode::Value::Timeline(program) = value {
        super::report_skipped(file, &input, program);
    }
    Event::Decoded { input: &input, value }.send();
    Ok(exit::OK)
}

/// Reports the branches that the input takes, and its failure if it has one.
pub fn path(options: &Options) -> Result<i32> {
    let (file, input) = options.only_input()?;
    let list =
        BranchList::new().map_err(|error| format!("cannot map memory for the path: {error}"))?;
    let mut cage = Cage::new(options.limits(), Output::Capture)?;
    cage.hash_seed = options.seed;
    let ending = cage.run(|target| list.record(target, &input), |_, _| {})?;
    if matches!(ending, Ending::Interrupted) {
        return Ok(exit::INTERRUPTED);
    }

    let addresses = list.addresses();
    let (sites, branches) = own_branches(&addresses);
    Event::Path { sites: &sites, branches: &branches, is_cut: addresses.len() == MAX_BRANCHES }
        .send();

    if let Ending::Failed(failure) = ending {
        Event::Found(&Finding::of_file(&failure, &input, file)).send();
    }
    Ok(exit::OK)
}

/// The places in the user's code that a run passed, and their indices in the order passed.
fn own_branches(addresses: &[usize]) -> (Vec<Frame>, Vec<u32>) {
    let mut sites: Vec<Frame> = Vec::new();
    let (mut by_address, mut by_place) = (SortedMap::default(), SortedMap::default());
    let mut site_at = |address| {
        *by_address.entry(address, || {
            let frame =
                symbols::resolve(address).into_iter().find(is_own).filter(is_of_interest)?;
            Some(*by_place.entry(frame.clone(), || {
                sites.push(frame);
                sites.len() as u32 - 1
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
