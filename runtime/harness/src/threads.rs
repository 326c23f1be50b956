//! A scheduler for the shuttle crate.

use crate::interface::Event;
use crate::Timeline;
use shuttle::scheduler::{Schedule, Scheduler, Task, TaskId};

/// How often a random timeline leaves the usual order at a decision.
const SWITCH_CHANCE: f64 = 0.25;
/// A thread that spins without yielding gives way after this many decisions.
const LONGEST_TURN: u32 = 1000;

impl Timeline {
    /// A scheduler for one execution under shuttle. Needs the feature `shuttle`.
    ///
    /// A thread runs until it blocks, yields or ends, and then the next by number does. Each
    /// departure from that order is a step, so shrinking leaves only the switches that matter.
    ///
    /// ```
    /// use shuttle::sync::{Arc, Mutex};
    ///
    /// # let t = fuzzpath::Timeline::random(1, 10);
    /// shuttle::Runner::new(t.scheduler(), Default::default()).run(|| {
    ///     let count = Arc::new(Mutex::new(0));
    ///     let theirs = count.clone();
    ///     let thread = shuttle::thread::spawn(move || *theirs.lock().unwrap() += 1);
    ///     *count.lock().unwrap() += 1;
    ///     thread.join().unwrap();
    ///     assert_eq!(*count.lock().unwrap(), 2);
    /// });
    /// ```
    pub fn scheduler(&self) -> impl Scheduler + Send + 'static {
        Threads {
            timeline: self.clone(),
            has_run: false,
            decisions: 0,
            turn: 0,
            others: Vec::new(),
        }
    }
}

struct Threads {
    timeline: Timeline,
    has_run: bool,
    decisions: u64,
    /// The decisions since the running thread changed.
    turn: u32,
    others: Vec<usize>,
}

/// Shuttle does not say where the threads were when it gives up on an execution that goes on and on.
/// So they take backtraces, ever more rarely, and cargo-fuzzpath sees the last few.
#[export_name = "__sanitizer_fuzzpath_leave_a_trace"]
#[inline(never)]
fn leave_a_trace(decisions: u64) {
    const IN_A_ROW: u64 = 24;
    let is_due = decisions >= 32 && decisions - (1 << decisions.ilog2()) < IN_A_ROW;
    if is_due && std::env::var_os("SHUTTLE_CAPTURE_BACKTRACE").is_some() {
        drop(std::backtrace::Backtrace::force_capture());
    }
}

impl Scheduler for Threads {
    fn new_execution(&mut self) -> Option<Schedule> {
        (!std::mem::replace(&mut self.has_run, true)).then(|| Schedule::new(0))
    }

    #[export_name = "__sanitizer_fuzzpath_next_task"]
    fn next_task(
        &mut self,
        tasks: &[&Task],
        current: Option<TaskId>,
        is_yielding: bool,
    ) -> Option<TaskId> {
        self.decisions += 1;
        leave_a_trace(self.decisions);
        let from = current.map_or(0, usize::from);
        let first = from + usize::from(is_yielding || self.turn >= LONGEST_TURN);
        // The list also holds blocked threads that may wake for no reason.
        let order = |task: &&&Task| (!task.runnable(), usize::from(task.id()).wrapping_sub(first));
        let usual = usize::from(tasks.iter().min_by_key(order)?.id());
        self.others.clear();
        self.others
            .extend(tasks.iter().map(|task| usize::from(task.id())).filter(|&id| id != usual));

        let switch = self.timeline.0.switch(from, &self.others, SWITCH_CHANCE);
        if let Some(to) = switch {
            let shared = &self.timeline.0;
            shared.say(Event::Shown, format_args!("switch(from: thread {from}, to: thread {to})"));
        }
        let next = switch.unwrap_or(usual);
        self.turn = if next == from { self.turn.saturating_add(1) } else { 0 };
        Some(next.into())
    }

    fn next_u64(&mut self) -> u64 {
        self.timeline.range("random", ..)
    }
}
