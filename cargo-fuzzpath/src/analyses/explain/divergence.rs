//! Where the path of the failing run leaves that of a passing one.

use crate::common::events::Event;
use crate::common::failure::Frame;
use crate::launch::{Job, Launcher};
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

/// The first branch at which two runs go different ways.
pub struct Divergence {
    /// The last place that both runs passed, or the first of either if they share none.
    pub branch: Frame,
    /// Where each run went next, unless it ended.
    pub failing: Option<Frame>,
    pub passing: Option<Frame>,
    /// Whether two runs of the failing input had parted by then too.
    pub is_unstable: bool,
}

/// Traces both inputs. Gives `None` if their paths are the same as far as they were recorded, outside
/// the files that are `left_out`.
pub fn find(
    launcher: &Launcher,
    [failing_file, passing_file]: [&Path; 2],
    (is_hang, left_out): (bool, &[&str]),
) -> Result<Option<Divergence>> {
    let trace = |file, should_fail| Trace::of(launcher, file, should_fail, (is_hang, left_out));
    let Some(passing) = trace(passing_file, false)? else { return Ok(None) };
    let Some(failing) = trace(failing_file, true)? else { return Ok(None) };
    let shared = failing.shared_with(&passing);
    let (went, instead) = (failing.get(shared), passing.get(shared));
    if went.is_none() && failing.is_cut || instead.is_none() && (went.is_none() || passing.is_cut) {
        return Ok(None);
    }
    let again = if is_hang { None } else { trace(failing_file, true)? };
    let last_shared = shared.checked_sub(1).and_then(|index| failing.get(index));
    Ok(last_shared.or(went).or(instead).map(|branch| Divergence {
        branch: branch.clone(),
        failing: went.cloned(),
        passing: instead.cloned(),
        is_unstable: again.is_some_and(|again| again.shared_with(&failing) < shared),
    }))
}

/// The branches that one run took.
struct Trace {
    sites: Vec<Frame>,
    branches: Vec<usize>,
    is_cut: bool,
}

impl Trace {
    /// The path of a run that ends as it should, which under a flaky failure takes a few tries.
    fn of(
        launcher: &Launcher,
        file: &Path,
        should_fail: bool,
        (is_hang, left_out): (bool, &[&str]),
    ) -> Result<Option<Self>> {
        for seed in 1..=if is_hang { 1 } else { 20 } {
            // The seed gives hash maps the same order in both runs.
            let timeout = (is_hang && should_fail).then_some(Duration::from_secs(1));
            let job = Job::Path { input: file, seed: Some(seed), timeout };
            let (mut path, mut has_failed) = (None, false);
            launcher.run(job, |event| match event {
                Event::Path { sites, mut branches, is_cut } => {
                    let is_wanted = under_test(&sites);
                    branches.retain(|&site| {
                        is_wanted[site] && !left_out.contains(&sites[site].file.as_str())
                    });
                    path = Some(Self { sites, branches, is_cut });
                }
                Event::Found { .. } => has_failed = true,
                _ => {}
            })?;
            if has_failed == should_fail || path.is_none() {
                return Ok(path);
            }
        }
        Ok(None)
    }

    fn get(&self, index: usize) -> Option<&Frame> {
        self.branches.get(index).map(|&site| &self.sites[site])
    }

    /// The length of the start that two paths have in common.
    fn shared_with(&self, other: &Self) -> usize {
        let is_same = |&index: &usize| self.get(index) == other.get(index);
        (0..self.branches.len()).take_while(is_same).count()
    }
}

/// Whether each site is of interest. Different inputs always part in the code that decodes them,
/// and different schedules in shuttle and the crates beside it, which explains nothing.
fn under_test(sites: &[Frame]) -> Vec<bool> {
    let is_shuttle = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("shuttle-0.") || name.starts_with("shuttle-std")
    };
    let registry =
        sites.iter().find_map(|site| Path::new(&site.file).ancestors().find(is_shuttle)?.parent());
    let is_wanted = |site: &Frame| {
        !site.function.contains(" as arbitrary::Arbitrary")
            && registry.is_none_or(|registry| !Path::new(&site.file).starts_with(registry))
    };
    sites.iter().map(is_wanted).collect()
}
