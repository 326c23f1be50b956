//! Answers questions about one input: what it decodes to, and which path it takes.

use crate::cage::{Cage, Ending, Output};
use crate::events::{Confirmation, Event, Finding};
use crate::failure::is_own;
use crate::options::Options;
use crate::sys::counters;
use crate::sys::symbols::{self, Frame};
use crate::sys::trace::{BranchList, MAX_BRANCHES};
use crate::{decode, exit, Result};
use std::collections::BTreeMap;

pub fn value(options: &Options) -> Result<i32> {
    let (_, input) = options.only_input()?;
    Event::Decoded { input: &input, value: &decode::decode(&input, options.limits())? }.send();
    Ok(exit::OK)
}

pub fn path(options: &Options) -> Result<i32> {
    let (file, input) = options.only_input()?;
    let list =
        BranchList::new().map_err(|error| format!("cannot map memory for the path: {error}"))?;
    let mut cage = Cage::new(options.limits(), Output::Capture)?;
    let ending = cage.run(|target| _ = list.record(target, &input), |_, _| {})?;
    if matches!(ending, Ending::Interrupted) {
        return Ok(exit::INTERRUPTED);
    }

    let edges = list.edges();
    let mut sites = Vec::new();
    let mut site_of_edge = BTreeMap::new();
    let mut site = |edge| {
        *site_of_edge.entry(edge).or_insert_with(|| {
            sites.push(own_frame(edge)?);
            Some(sites.len() as u32 - 1)
        })
    };
    let branches: Vec<u32> = edges.iter().filter_map(|&edge| site(edge)).collect();
    Event::Path { sites: &sites, branches: &branches, is_cut: edges.len() == MAX_BRANCHES }.send();

    if let Ending::Failed(failure) = ending {
        let confirmation = Confirmation::Reproduced;
        Event::Found(&Finding {
            failure: &failure,
            input: &input,
            value: None,
            file: Some(file),
            is_new: false,
            confirmation,
        })
        .send();
    }
    Ok(exit::OK)
}

/// The innermost line of the user's code at an edge. Edges wholly inside `std` have none.
fn own_frame(edge: u32) -> Option<Frame> {
    let (address, _) = counters::edge_address(edge)?;
    symbols::resolve(address + 1).into_iter().find(|frame| is_own(frame) && frame.line != 0)
}
