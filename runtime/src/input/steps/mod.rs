//! Timelines, the inputs of targets written with the `fuzzpath` harness. See `docs/timelines.md`.
//!
//! A step is *open* where it leaves choices to a seed, and *pinned* where it stores them. Running a
//! timeline pins it: the harness reports each choice, and a [`Program`] is made of those reports.

pub mod edits;
#[allow(dead_code, reason = "the harness uses the rest")]
pub mod format;
mod mutate;
mod program;

pub use mutate::StepMutator;
pub use program::Program;

use crate::base::rng::Rng;
use format::{Layout, Tag, HEADER, LONE, MOOD, OPEN};

/// One stored step.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The hash of its name.
    pub kind: u32,
    /// What later steps know its results by.
    pub label: u32,
    pub arguments: Vec<Argument>,
}

/// One stored draw.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub tag: Tag,
    pub name: u16,
    pub value: Vec<u8>,
}

impl Argument {
    /// Whether it is stored as a chance that came is.
    pub fn is_one(&self) -> bool {
        self.tag == Tag::Unsigned && self.value == [1]
    }
}

impl Step {
    /// A step that the target draws when it runs, by the weights of the kinds then enabled.
    pub fn open(rng: &mut Rng) -> Self {
        Self { kind: OPEN, label: rng.next() as u32, arguments: Vec::new() }.seeded(rng)
    }

    /// This step with a seed for the arguments that it does not store.
    pub fn seeded(mut self, rng: &mut Rng) -> Self {
        let value = rng.next().to_le_bytes().into();
        self.arguments.push(Argument { tag: Tag::Seed, name: 0, value });
        self
    }

    /// Whether it is a draw that was made outside any step.
    pub fn is_lone(&self) -> bool {
        self.kind & LONE != 0
    }
}

/// The steps that any bytes hold.
pub fn decode(bytes: &[u8]) -> Vec<Step> {
    let mut layout = Layout::default();
    layout.read(bytes);
    let argument = |span: &format::ArgumentSpan| Argument {
        tag: span.tag,
        name: span.name,
        value: bytes[span.value.clone()].into(),
    };
    let step = |span: &format::StepSpan| Step {
        kind: span.kind,
        label: span.label,
        arguments: layout.arguments[span.arguments.clone()].iter().map(argument).collect(),
    };
    layout.steps.iter().map(step).collect()
}

/// Whether some bytes hold more steps than are read.
pub fn is_cut(bytes: &[u8]) -> bool {
    let mut layout = Layout::default();
    layout.read(bytes);
    let least = if bytes.starts_with(HEADER) { format::STEP_HEAD } else { 1 };
    let last = layout.steps.get(format::MAX_STEPS - 1);
    last.is_some_and(|last| bytes.len() - last.bytes.end >= least)
}

/// The bytes of a timeline.
pub fn encode(steps: &[Step]) -> Vec<u8> {
    let mut bytes = HEADER.to_vec();
    for step in steps {
        format::begin_step(&mut bytes, step.kind, step.label);
        for Argument { tag, name, value } in &step.arguments {
            format::write_argument(&mut bytes, *tag, *name, value);
        }
        format::end_step(&mut bytes);
    }
    bytes
}

/// Appends a random future of `count` steps to the bytes of a timeline. A `mood` skews the weights of their kinds.
pub fn add_future(bytes: &mut Vec<u8>, count: usize, mood: Option<u32>, rng: &mut Rng) {
    for _ in 0..count {
        format::begin_step(bytes, OPEN, rng.next() as u32);
        // A harness that knows no moods takes the last seed.
        mood.inspect(|mood| format::write_argument(bytes, Tag::Seed, MOOD, &mood.to_le_bytes()));
        add_seed(bytes, rng);
        format::end_step(bytes);
    }
}

/// Appends a seed to the step that is being written.
pub fn add_seed(bytes: &mut Vec<u8>, rng: &mut Rng) {
    format::write_argument(bytes, Tag::Seed, 0, &rng.next().to_le_bytes());
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Up to 20 steps of a few kinds, with arguments of every tag.
    pub fn some_steps(rng: &mut Rng) -> Vec<Step> {
        let argument = |rng: &mut Rng| Argument {
            tag: Tag::of(1 + rng.below(5) as u8).unwrap(),
            name: rng.below(3) as u16,
            value: (0..rng.skewed(12)).map(|_| rng.byte()).collect(),
        };
        let step = |rng: &mut Rng| Step {
            kind: *rng.pick(&[OPEN, 1, 2, LONE | 1]).unwrap(),
            label: rng.next() as u32,
            arguments: (0..rng.below(4)).map(|_| argument(rng)).collect(),
        };
        (0..rng.below(21)).map(|_| step(rng)).collect()
    }

    #[test]
    fn steps_survive_their_encoding() {
        let mut rng = Rng::new(1);
        for _ in 0..500 {
            let steps = some_steps(&mut rng);
            assert_eq!(decode(&encode(&steps)), steps);
        }
    }

    #[test]
    fn any_bytes_decode_to_steps_that_can_be_stored() {
        let mut rng = Rng::new(2);
        for _ in 0..2000 {
            let mut bytes = encode(&some_steps(&mut rng));
            let at = rng.below(bytes.len());
            bytes[at] = rng.byte();
            bytes.truncate(rng.below(2 * bytes.len()));
            let steps = decode(&bytes);
            assert_eq!(decode(&encode(&steps)), steps);
        }
    }

    #[test]
    fn steps_past_the_limit_and_those_of_another_version_are_not_read() {
        let mut bytes = HEADER.to_vec();
        add_future(&mut bytes, format::MAX_STEPS, None, &mut Rng::new(3));
        assert!(!is_cut(&bytes) && !is_cut(&[0; format::MAX_STEPS * format::BARE_STEP]));
        add_future(&mut bytes, 1, None, &mut Rng::new(3));
        assert!(is_cut(&bytes) && is_cut(&bytes[1..]));
        assert_eq!(decode(&bytes).len(), format::MAX_STEPS);
        assert_eq!(decode(&bytes[1..]).len(), format::MAX_STEPS);
        bytes[4] = 2;
        assert_eq!((decode(&bytes).len(), format::foreign_version(&bytes)), (0, Some(2)));
    }
}
