//! One input on which the versions differ.

use crate::analyses::reproduction::rendition;
use crate::analyses::transcript::{Ran, Transcript};
use crate::common::failure::Failure;
use crate::launch::Launcher;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// That input, and what it shows.
pub struct Difference<'a> {
    pub launcher: &'a Launcher<'a>,
    pub failure: Failure,
    pub call: String,
    /// The statements that lead up to it, and then its own.
    pub code: Vec<String>,
    /// The earlier version's, and today's.
    pub results: [String; 2],
    /// The other calls that show it.
    pub other_calls: BTreeSet<String>,
    /// What the target tells it from others by.
    pub(super) label: String,
    /// The ways that its statement takes, unless one version gives no result.
    pub(super) route: BTreeSet<usize>,
    pub(super) steps: usize,
}

impl<'a> Difference<'a> {
    /// Those of some files, as far as they show any.
    pub(super) fn of(launcher: &'a Launcher<'a>, files: &[PathBuf]) -> Result<Vec<Self>> {
        Ok(Transcript::of(launcher, files)?
            .into_iter()
            .filter_map(|ran| Self::read(launcher, ran))
            .collect())
    }

    fn read(launcher: &'a Launcher<'a>, Ran { failure, transcript, .. }: Ran) -> Option<Self> {
        let (failure, [earlier, today]) = (failure?, &transcript.versions[..]) else { return None };
        let (index, label, results, route) = match transcript.difference.clone() {
            Some(it) => (it.index, it.label, it.texts, it.route),
            None => {
                // After another difference, the two may have been at different calls.
                let is_first = today.iter().zip(earlier).all(|(a, b)| a.text == b.text);
                let result = earlier.get(today.len()).filter(|_| is_first)?.text.clone();
                let death = format!("{}: {}", failure.kind().name(), failure.message);
                (today.len(), failure.kind().name().to_owned(), [result, death], BTreeSet::new())
            }
        };
        let (call, steps) = today
            .get(index)
            .map_or((transcript.call(), transcript.steps.len()), |it| (&it.call, it.steps));
        let code = rendition::bodies(&transcript.steps[..steps]).into_iter().next()?;
        Some(Self {
            launcher,
            failure,
            call: call.to_owned(),
            code,
            results,
            other_calls: BTreeSet::new(),
            label,
            route,
            steps,
        })
    }

    /// Whether both versions refuse it, which tells less than a difference in what they accept.
    pub(super) fn is_slight(&self) -> bool {
        self.results.iter().all(|result| result.starts_with("Err("))
    }

    /// Its ways that none of these is.
    pub(super) fn own(&self, agreed: &BTreeSet<usize>) -> BTreeSet<usize> {
        &self.route - agreed
    }
}
