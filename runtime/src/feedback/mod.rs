//! What is news. Each kind of signal is a [`Feedback`] with a state of its own, in a file of its own,
//! and one line below lists it.

mod comparisons;
mod counts;
mod edges;
mod focus;
mod forecast;
mod hazards;
mod paths;
mod rarity;

pub use focus::{Feature, Focus};
pub use rarity::Rarity;

use crate::executor::{Observation, Observe, Outcome};
use crate::host::Figures;
use crate::input::technique::Techniques;

/// One kind of signal. It sees every run of a search, whatever that was made for.
pub trait Feedback {
    /// What it can find new in a run. The default is nothing.
    type News: Default;

    fn new(setup: &Setup) -> Self;

    /// Asks for what it needs to see of every run. The other parts of an [`Observation`] are only
    /// fresh if the run's [`Purpose`] says so.
    fn watch<'a>(&'a self, _observe: &mut Observe<'a>) {}

    /// Learns from a run, and sets `news` to what is new in it. That is written in place, since
    /// this is called millions of times a second.
    fn judge(&mut self, run: &Run, news: &mut Self::News);

    /// What an input deserves for such news.
    fn worth(_news: &Self::News) -> Worth {
        Worth::Nothing
    }

    /// Says what [`Self::is_shown`] needs to see of a run. Each sets its own parts of `observe`.
    fn demand<'a>(_news: &'a Self::News, _observe: &mut Observe<'a>) {}

    /// Whether a run shows this news too. A find is trimmed only as far as it does.
    fn is_shown(_news: &Self::News, _seen: &Observation) -> bool {
        true
    }

    /// An input has joined the corpus. `seen` has its hits and its trace.
    fn admit(&mut self, _seen: &Observation) {}

    /// Fills in its figures, after so many runs.
    fn publish(&self, _runs: u64, _figures: &mut Figures) {}
}

/// What feedbacks start from.
pub struct Setup<'a> {
    pub edges: usize,
    /// Those of the user's dictionaries.
    pub words: &'a [Vec<u8>],
    pub techniques: Techniques,
}

/// A run that has been made.
pub struct Run<'a> {
    pub input: &'a [u8],
    pub purpose: Purpose,
    pub outcome: &'a Outcome,
    pub seen: &'a Observation,
    /// How many runs have counted, with this one.
    pub number: u64,
}

/// What a run was made for, where a feedback has use for that.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A mutant that stands for many, with all its hits listed.
    Sample,
    /// A mutant that was traced, in the hope of a new path.
    Path,
    /// The parent of a turn, with its comparisons traced.
    Parent,
    Other,
}

/// What an input deserves.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Nothing,
    /// A place in the corpus when there is time. Such finds come in floods.
    Minor,
    /// A place at once, and an early turn.
    Major,
}

/// Defines the structs that hold one of each feedback and of its news, with no dynamic calls.
macro_rules! feedbacks {
    ($($name:ident: $type:ty,)*) => {
        /// All feedbacks. Each method is that of [`Feedback`], for all of them.
        pub struct Feedbacks {
            $(pub $name: $type,)*
        }

        /// What each feedback found new in a run.
        #[derive(Default)]
        pub struct News {
            $(pub $name: <$type as Feedback>::News,)*
        }

        impl Feedbacks {
            pub fn new(setup: &Setup) -> Self {
                Self { $($name: Feedback::new(setup),)* }
            }

            #[inline(always)]
            pub fn watch<'a>(&'a self, observe: &mut Observe<'a>) {
                $(self.$name.watch(observe);)*
            }

            #[inline(always)]
            pub fn judge(&mut self, run: &Run, news: &mut News) {
                $(self.$name.judge(run, &mut news.$name);)*
            }

            pub fn admit(&mut self, seen: &Observation) {
                $(self.$name.admit(seen);)*
            }

            pub fn publish(&self, runs: u64, figures: &mut Figures) {
                $(self.$name.publish(runs, figures);)*
            }
        }

        impl News {
            #[inline(always)]
            pub fn worth(&self) -> Worth {
                Worth::Nothing$(.max(<$type>::worth(&self.$name)))*
            }

            pub fn demand<'a>(&'a self, observe: &mut Observe<'a>) {
                $(<$type>::demand(&self.$name, observe);)*
            }

            pub fn is_shown(&self, seen: &Observation) -> bool {
                $(<$type>::is_shown(&self.$name, seen))&&*
            }
        }
    };
}

feedbacks! {
    edges: edges::Edges,
    counts: counts::Counts,
    focus: focus::Focus,
    hazards: hazards::Hazards,
    paths: paths::Paths,
    rarity: rarity::Rarity,
    comparisons: comparisons::Comparisons,
}
