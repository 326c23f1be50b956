//! The sanitized twin's side of a search: runs the batches of inputs that the plain binary sends.

use super::confirm::{self, Past};
use super::context::{done, Context};
use crate::common::failure::{Confirmation, Failure, Identity, Kind};
use crate::common::wire::{self, wire};
use crate::executor::{Forked, Halt, Observation, Observe, Outcome};
use crate::process::channel::Channel;
use crate::process::limits::Limits;
use crate::process::monitor::Output;

/// About how much longer an input takes here.
const SLOWDOWN: u32 = 3;

/// Some inputs, to be run in one process up to the first that fails.
pub struct Batch {
    pub inputs: Vec<Vec<u8>>,
    /// Whether the search has ended, so that no other copy of the target can be in the way.
    pub is_alone: bool,
}
wire!(struct Batch { inputs, is_alone });

/// What came of a batch. None was begun if the target could not start.
pub struct Reply {
    pub begun: u64,
    pub failure: Option<Failure>,
}
wire!(struct Reply { begun, failure });

struct Server<'a> {
    context: &'a Context,
    /// Its set-up has run.
    executor: Option<Forked>,
    /// The errors that have been told of, and whether each has failed alone.
    known: Vec<(Identity, bool)>,
}

/// Answers until the search ends.
pub fn run(context: &Context, descriptor: i32) -> Result<i32, Halt> {
    let channel = Channel::adopt(descriptor);
    let channel = channel.ok_or_else(|| "the search's channel is not open".to_owned())?;
    let mut server = Server { context, executor: None, known: Vec::new() };
    // A set-up may be slow, or wait for the search's own copy, and the search goes on meanwhile.
    server.executor()?;
    channel.greet();
    while let Some(batch) = channel.receive(&mut || false).and_then(|it| wire::decode(&it)) {
        let Batch { inputs, is_alone } = batch;
        let reply = match server.run(inputs) {
            Err(Halt::Broken(_)) if !is_alone => {
                server.executor = None;
                Reply { begun: 0, failure: None }
            }
            reply => reply?,
        };
        channel.send(&wire::encode(&reply));
    }
    Ok(done())
}

impl Server<'_> {
    fn executor(&mut self) -> Result<&mut Forked, Halt> {
        let executor = match self.executor.take() {
            Some(executor) => executor,
            None => {
                let limits = self.context.options.limits();
                let mut executor = Forked::new(
                    Limits { time: limits.time.map(|it| it * SLOWDOWN), ..limits },
                    Output::Capture,
                )?;
                executor.share_set_up(false);
                executor
            }
        };
        Ok(self.executor.insert(executor))
    }

    fn run(&mut self, mut inputs: Vec<Vec<u8>>) -> Result<Reply, Halt> {
        let (executor, series) =
            (self.executor()?, Vec::from_iter(inputs.iter().map(Vec::as_slice)));
        let outcome =
            executor.run_series(&series, &Observe::default(), &mut Observation::default())?;
        let Outcome::Failed(failure) = outcome else {
            return Ok(Reply { begun: inputs.len() as u64, failure: None });
        };
        // A target that corrupts memory can write to the count.
        let begun = executor.begun().clamp(1, inputs.len() as u64);
        inputs.truncate(begun as usize);
        let failure = Failure { input: inputs.pop().unwrap_or_default().into(), ..*failure };
        let failure = match failure.kind() {
            Kind::Sanitizer | Kind::Leak => {
                self.examine(failure, Past { notable: Vec::new(), recent: inputs, runs: begun })?
            }
            _ => failure,
        };
        Ok(Reply { begun, failure: Some(Failure { is_from_twin: true, ..failure }) })
    }

    /// Makes an error ready to be reported, unless one like it has been. Only this binary can name its frames.
    fn examine(&mut self, mut failure: Failure, past: Past) -> Result<Failure, Halt> {
        let context = self.context;
        let earlier =
            self.known.iter().rfind(|it| it.0.is_same_as(&failure.identity)).map(|it| it.1);
        if earlier == Some(true) {
            return Ok(failure);
        }
        // The set-up may hold a lock.
        self.executor = None;
        confirm::alone(context, &mut failure, &mut || {})?;
        context.describe(&mut failure);
        let past = earlier.is_none().then_some(past);
        let failure = confirm::improved(context, &failure, past, &mut || {}).unwrap_or(failure);
        let is_reproduced = failure.confirmation == Confirmation::Reproduced;
        if earlier.is_none() || is_reproduced {
            self.known.push((failure.identity.clone(), is_reproduced));
        }
        Ok(context.named(failure))
    }
}
