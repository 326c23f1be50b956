//! Runs an input on both versions, and deals with the first result that differs every time.

use super::super::ledger::{Ledger, Now, NOW};
use super::super::protocol::{mark, DIFFERENCE};
use super::super::run::{chosen, ForkGuard, Hunt};
use super::super::script;
use super::likeness;
use super::results::{self, Run, Seen, RUN};
use super::routes::{self, Route};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// How often both versions run again before a difference is believed. The order of a hash map is the same by chance
/// in half of all runs. A slow input gets the fewer runs.
const RERUNS: [usize; 2] = [10, 32];
const SLOW: Duration = Duration::from_millis(50);

/// A search charts one in so many of the runs that agree, and no run more than so many statements.
const SAMPLING: u64 = 64;
const MOST_CHARTED: usize = 100;

/// The earlier version's function for a target, and today's.
type Versions = [fn(&Hunt); 2];

thread_local! {
    /// Whether a version is running, and its last panic.
    static IS_INSIDE: Cell<bool> = const { Cell::new(false) };
    static PANIC: Cell<Option<Seen>> = const { Cell::new(None) };
    static AGREEMENTS: Cell<u64> = const { Cell::new(0) };
    /// The calls that have differed in this process, each with a way that it took or with its results' shapes.
    static MET: RefCell<BTreeSet<(&'static str, Result<usize, String>)>> = const { RefCell::new(BTreeSet::new()) };
}

/// Runs an input through the one of these targets that the process is for. False rejects it.
pub fn dispatch(targets: &[(&str, Versions)], same: &[(&str, &str)], input: &[u8]) -> bool {
    static CHOSEN: OnceLock<Versions> = OnceLock::new();
    let ledger = Ledger::get();
    let versions = *CHOSEN.get_or_init(|| {
        take_panics();
        results::calibrate();
        chosen(targets)
    });
    if script::is_wanted() {
        script::write(&["run", &mark(input)]);
    }
    let (_forks, mut is_accepted) = (ForkGuard(std::process::id()), false);
    let mut work = || is_accepted = Trial { versions, input, ledger }.compare(same).is_some();
    match ledger {
        Some(ledger) => _ = ledger.survives(input, &mut work),
        None => work(),
    }
    is_accepted
}

/// A version's panic is only a result.
fn take_panics() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_INSIDE.get() {
            return earlier(panic);
        }
        let payload = panic.payload();
        let message = payload
            .downcast_ref::<&str>()
            .copied()
            .or(payload.downcast_ref::<String>().map(String::as_str));
        PANIC.set(Some(Run::panic(
            message.unwrap_or_default(),
            panic.location().map(ToString::to_string).unwrap_or_default(),
        )));
    }));
}

struct Trial<'a> {
    versions: Versions,
    input: &'a [u8],
    ledger: Option<&'static Ledger>,
}

impl Trial<'_> {
    /// Runs each version, unless one rejects the input.
    fn run(&self, watched: Range<usize>, is_scripted: bool) -> Option<[Run; 2]> {
        let run = |version: fn(&Hunt)| {
            if is_scripted {
                script::write(&["version"]);
            }
            NOW.set(Now::START);
            RUN.set(Run::new(watched.clone(), is_scripted));
            IS_INSIDE.set(true);
            let ended = panic::catch_unwind(AssertUnwindSafe(|| {
                let hunt = Hunt::new(self.input, self.ledger, is_scripted);
                version(&hunt);
                hunt.conclude()
            }));
            IS_INSIDE.set(false);
            let mut run = RUN.take();
            PANIC.take().filter(|_| ended.is_err()).into_iter().for_each(|panic| run.push(panic));
            ended.unwrap_or(true).then_some(run)
        };
        Some([run(self.versions[0])?, run(self.versions[1])?])
    }

    /// Gives something if the versions agree, as far as each agrees with itself.
    fn compare(&self, same: &[(&str, &str)]) -> Option<()> {
        let (started, first) = (Instant::now(), self.run(0..0, script::is_wanted())?);
        let mut places = likeness::differences([&first[0].results, &first[1].results], same);
        let search = self.ledger.filter(|it| it.has(&["learn"]));
        let (mut route, mut reruns) = (None, 0);
        while let Some(&at) = places.first() {
            let is_routed = route.as_ref().is_some_and(|(own, _)| *own == at);
            let again = self.run(at..at + usize::from(!is_routed), false)?;
            places.retain(|&at| {
                first.iter().zip(&again).all(|(a, b)| a.results.get(at) == b.results.get(at))
            });
            if !is_routed {
                route = Some((at, &again[0].route | &again[1].route));
            }
            reruns += 1;
            let Some((_, route)) = route.as_ref().filter(|_| places.first() == Some(&at)) else {
                continue;
            };
            let difference =
                Difference { at, results: first.each_ref().map(|it| it.results.get(at)), route };
            if search.is_some() && difference.news().is_empty() {
                return None;
            }
            if reruns >= RERUNS[usize::from(started.elapsed() < SLOW)] {
                search.map_or_else(
                    || difference.fail(),
                    |ledger| difference.set_aside(ledger, self.input),
                );
                return None;
            }
        }
        let is_sampled =
            search.is_some() && AGREEMENTS.replace(AGREEMENTS.get() + 1).is_multiple_of(SAMPLING);
        if let Some(ledger) = self.ledger.filter(|it| is_sampled || it.has(&["chart"])) {
            routes::chart(
                ledger,
                self.run(0..MOST_CHARTED, false)?.into_iter().flat_map(|it| it.route),
            );
        }
        Some(())
    }
}

struct Difference<'a> {
    at: usize,
    /// One is missing if its version ended where the other panicked.
    results: [Option<&'a Seen>; 2],
    /// The ways that its statement took in either version.
    route: &'a Route,
}

impl Difference<'_> {
    fn panic(&self) -> Option<&Seen> {
        self.results.into_iter().flatten().find(|it| it.site.is_some())
    }

    fn call(&self) -> &'static str {
        self.panic().or(self.results[1]).map_or("", |it| it.call)
    }

    /// What tells it from others if no way does.
    fn outline(&self) -> String {
        match self.panic().and_then(|it| it.site.as_ref()) {
            Some(site) => format!("a panic at {site}"),
            None => self.results.map(|it| it.map_or("", |it| it.shape)).join(" to "),
        }
    }

    /// What is new in it to this process.
    fn news(&self) -> Vec<Result<usize, String>> {
        let keys = self.route.iter().map(|&way| Ok(way)).chain([Err(self.outline())]);
        MET.with_borrow(|met| {
            keys.filter(|key| !met.contains(&(self.call(), key.clone()))).collect()
        })
    }

    /// Leaves the input to the subcommand, if it shows anything that no other process has seen.
    fn set_aside(&self, ledger: &Ledger, input: &[u8]) {
        let news = self.news();
        let lines = news.iter().map(|key| {
            format!(
                "differs {} {}",
                self.call(),
                key.as_ref().map_or_else(Clone::clone, usize::to_string)
            )
        });
        let lines = Vec::from_iter(lines.filter(|line| !ledger.has(&[line])));
        if let Some(line) = lines.first() {
            ledger.set_aside(line, input);
            ledger.learn(&lines.join("\n"));
        }
        MET.with_borrow_mut(|met| met.extend(news.into_iter().map(|key| (self.call(), key))));
    }

    fn fail(&self) {
        let (call, route) = (self.call(), routes::spelt(self.route.iter().copied()));
        let label = match routes::own_way(self.route).filter(|_| self.panic().is_none()) {
            Some(Some(way)) => format!("way {way}"),
            None if self.panic().is_none() => format!("route {}", mark(route.as_bytes())),
            _ => self.outline(),
        };
        let [earlier, today] = self.results.map(|it| it.map_or("no panic", Seen::shown));
        script::write(&[
            "differs",
            &self.at.to_string(),
            &label,
            earlier,
            today,
            if self.panic().is_some() { "" } else { &route },
        ]);
        panic!("{DIFFERENCE}{call} [label: {call}, {label}]\nearlier: {earlier}\ntoday:   {today}")
    }
}
