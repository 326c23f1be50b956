//! Shrinks the inputs that were collected, and leaves one for each distinct difference.
//!
//! A *way* is an edge, with whether its statement then gave `Err` or `None`. A difference's *own* ways are those that no
//! run takes in which the versions agree. `docs/comparing.md` says when two differences are the same.

use super::super::ledger::Ledger;
use super::difference::Difference;
use crate::analyses::minimize;
use crate::base::units::counted;
use crate::base::{atomic, disk, interrupt};
use crate::common::failure::Kind;
use crate::launch::{confinement, Job, Launcher};
use crate::project::hunt::protocol::{AGREED, WAYS};
use crate::project::hunt::Layout;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long one input is shrunk for.
const TIME_FOR_ONE: Duration = Duration::from_secs(1);

type Ways = BTreeSet<usize>;

/// The ways on which the versions agree, and the file from which the targets learn of those.
pub struct Chart {
    file: PathBuf,
    /// How many edges the binary has.
    total: usize,
    agreed: Ways,
}

impl Chart {
    /// By the corpora of some targets that share a binary, and by what their searches have left beside a ledger.
    pub fn of(launchers: &[&Launcher], searches: &Ledger) -> Result<Self> {
        let (ledger, file) =
            (Ledger::of(&["chart"])?, launchers[0].target().project.folder.join(AGREED));
        for launcher in launchers {
            let folders = &launcher.target().input_folders();
            launcher.hurried().run(Job::Sample { folders, ledger: Some(ledger.file()) }, |_| {})?;
        }
        let mut chart = Self { file, total: 0, agreed: Ways::new() };
        let texts = [searches, &ledger]
            .map(|it| fs::read_to_string(it.file().with_file_name(AGREED)).unwrap_or_default());
        for line in texts.iter().flat_map(|it| it.lines()) {
            let mut numbers = line.split(' ').flat_map(str::parse);
            chart.total = numbers.next().unwrap_or(chart.total);
            chart.agreed.extend(numbers);
        }
        chart.write(&Ways::new()).map(|()| chart)
    }

    /// Has the targets take these ways for no difference's own either.
    fn write(&self, explained: &Ways) -> Result<()> {
        let numbers = [&self.total].into_iter().chain(self.agreed.union(explained));
        atomic::replace(&self.file, Vec::from_iter(numbers.map(ToString::to_string)).join(" "))
    }

    /// Whether the second adds nothing to the first.
    fn are_same(&self, a: &Difference, b: &Difference) -> bool {
        let [own, other] =
            [a, b].map(|it| BTreeSet::from_iter(it.own(&self.agreed).iter().map(|way| way / WAYS)));
        let is_anywhere = a.route.is_empty() && a.label.contains(" at ");
        // That no run has ended so after a common edge may be chance.
        let is_common =
            |edge: &usize| self.agreed.range(edge * WAYS..(edge + 1) * WAYS).next().is_some();
        !own.is_disjoint(&other)
            || own.is_empty()
                && other.is_empty()
                && a.label == b.label
                && (a.call == b.call || is_anywhere)
            || !a.route.is_empty() && a.route.is_subset(&b.route) && other.iter().all(is_common)
    }

    /// The distinct differences among these, each as small as there is `time` to make it.
    pub fn sort<'a>(
        &self,
        mut all: Vec<Difference<'a>>,
        layout: &Layout,
        time: Duration,
    ) -> Result<Vec<Difference<'a>>> {
        all.sort_by_cached_key(|it| {
            (it.is_slight(), it.own(&self.agreed).len(), it.steps, it.failure.input.bytes.len())
        });
        let (end, mut small, mut explained) =
            (Instant::now() + time, Vec::<Difference>::new(), BTreeMap::<String, Ways>::new());
        // Those that are plainly new come first. The others may hold a second difference beside a known one.
        for is_thorough in [false, true] {
            for candidate in all.iter().take_while(|_| !interrupt::has_happened()) {
                let is_like = |it: &Difference, other: &Difference| {
                    it.call == other.call && self.are_same(it, other)
                };
                let (explained, is_late) =
                    (explained.entry(candidate.call.clone()).or_default(), Instant::now() > end);
                let way = candidate.own(&self.agreed).difference(explained).next().copied();
                if small.iter().any(|it| is_like(it, candidate))
                    && (!is_thorough || is_late || way.is_none())
                {
                    continue;
                }
                candidate
                    .launcher
                    .status_line()
                    .show(format!("sorting: {} so far", counted(small.len() as u64, "difference")));
                self.write(explained)?;
                let Some(shrunk) = self.shrink(candidate, is_late)? else { continue };
                explained.extend(way);
                if !small.iter().any(|it| is_like(it, &shrunk)) {
                    explained.extend(shrunk.own(&self.agreed));
                }
                small.push(shrunk);
            }
        }
        self.write(&Ways::new())?;
        // Of two calls that show one difference, the plainer is nearer to its cause.
        let is_indirect =
            |it: &Difference| layout.function_of(&it.call).is_none_or(|it| it.of_trait.is_some());
        small.sort_by_cached_key(|it| {
            (it.code.len(), is_indirect(it), it.is_slight(), it.code.concat().len())
        });
        let mut distinct: Vec<Difference> = Vec::new();
        for one in small {
            match distinct.iter_mut().find(|it| self.are_same(it, &one)) {
                Some(known) => {
                    known.other_calls.extend((known.call != one.call).then_some(one.call))
                }
                None => distinct.push(one),
            }
        }
        Ok(distinct)
    }

    /// Gives nothing if its results are others in another process.
    fn shrink<'a>(&self, large: &Difference<'a>, is_late: bool) -> Result<Option<Difference<'a>>> {
        let (launcher, folder) = (large.launcher, confinement::scratch_folder()?);
        let files = [folder.path().join("small")];
        let confirmed = || {
            let (first, second) =
                (Difference::of(launcher, &files)?.pop(), Difference::of(launcher, &files)?.pop());
            anyhow::Ok(first.filter(|it| {
                second
                    .is_some_and(|second| second.results == it.results || it.failure.was_stopped())
            }))
        };
        if let Some(file) = large.failure.file.as_ref().filter(|_| !is_late) {
            let hurried = (large.failure.kind() == Kind::Timeout).then(|| launcher.hurried());
            let time = TIME_FOR_ONE * if hurried.is_some() { 3 } else { 1 };
            let (_, minimized) = minimize::file(
                hurried.as_ref().unwrap_or(launcher),
                file,
                Some(time),
                Some(&files[0]),
            );
            if let Some(small) = minimized.map(|_| confirmed()).transpose()?.flatten() {
                return Ok(Some(small));
            }
        }
        fs::write(&files[0], &large.failure.input.bytes)?;
        confirmed()
    }
}

/// Makes some differences the only artifacts of these targets.
pub fn store(launchers: &[&Launcher], differences: &mut [Difference]) -> Result<()> {
    launchers.iter().for_each(|it| _ = fs::remove_dir_all(it.artifacts()));
    for Difference { launcher, failure, .. } in differences {
        let file = launcher.artifacts().join(format!(
            "{}{}",
            failure.kind().prefix(),
            disk::sha1(&failure.input.bytes)
        ));
        disk::create_folder(&launcher.artifacts())?;
        atomic::replace(&file, &failure.input.bytes)?;
        failure.file = Some(file);
    }
    Ok(())
}
