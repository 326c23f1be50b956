//! What a hunted target tests beyond panics.

use super::protocol::DIFFERENCE;

/// How the message of a broken law starts.
pub const LAW: &str = "law: ";

/// How that of a round trip starts.
pub const ROUND_TRIP: &str = "round trip: ";

/// One such test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    RoundTrip,
    Law,
    /// That two versions give the same.
    Difference,
}

impl Check {
    /// The one that a target's own panic with this message comes of.
    pub fn of(message: &str) -> Option<Self> {
        let all = [(LAW, Self::Law), (ROUND_TRIP, Self::RoundTrip), (DIFFERENCE, Self::Difference)];
        all.into_iter().find(|it| message.starts_with(it.0)).map(|it| it.1)
    }

    /// As scripts know it.
    pub fn name(self) -> &'static str {
        match self {
            Self::RoundTrip => "round_trip",
            Self::Law => "law",
            Self::Difference => "difference",
        }
    }
}
