//! The numbers that a search publishes for the status.

/// One number about a search.
#[derive(Clone, Copy)]
pub enum Figure {
    Features,
    Paths,
    Corpus,
    CorpusBytes,
    /// Inputs kept since the stored corpus was loaded.
    Finds,
    /// One, once this worker has run the stored inputs.
    HasLoaded,
    /// Runs that had a new edge.
    EdgeFinds,
    /// A rough estimate, or zero if there is none.
    RunsToNextEdge,
    /// How near the corpus has come to the code that has changed.
    Nearness,
    /// Of the timelines that were pinned, those in which no step was ever enabled.
    IdleTimelines,
    /// The others. This is the last figure.
    BusyTimelines,
}

/// A value for each [`Figure`].
#[derive(Clone, Copy, Default)]
pub struct Figures(pub(super) [u64; Figures::COUNT]);

impl Figures {
    pub(super) const COUNT: usize = Figure::BusyTimelines as usize + 1;

    pub fn get(&self, figure: Figure) -> u64 {
        self.0[figure as usize]
    }

    pub fn set(&mut self, figure: Figure, value: usize) {
        self.0[figure as usize] = value as u64;
    }
}
