//! What a timeline did when it ran, from the harness's reports.

use super::format::{hash, is_text, quoted, Tag, HEADER, OPEN, TEXT_EXTENSION, TEXT_HEADER};
use super::{Argument, Step};
use crate::common::failure::Frame;
use crate::common::timeline::{Fault, Problem, Timeline};

use crate::sys::extension;
use crate::sys::interface::{Event, GAP};
use crate::sys::journal::{self, Report};

/// No more faults have their frames looked up.
const MOST_FAULTS: usize = 16;

/// The steps that a run took, up to its end or its death.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Pinned, and without those that were skipped.
    pub steps: Vec<Step>,
    /// One for each step. Only a run that was asked for text fills them in.
    pub lines: Vec<Line>,
    /// Whether the run ended inside its last step, or the invariants after it.
    pub ends_in_step: bool,
    /// The keys that the code after the last step reads or writes.
    pub final_touches: Vec<u64>,
    /// Where it departed from its input, if that is a text.
    pub problems: Vec<Problem>,
    /// If its branches were listed, how many came before each step, and before the end of the last.
    pub branches: Vec<usize>,
    /// The kinds that the target listed, enabled or not.
    pub listed: Vec<u32>,
    has_ended: bool,
    is_stuck: bool,
}

/// What is known of a step beyond what is stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub name: String,
    pub arguments: Vec<Drawn>,
    /// The identity and the name of each value that it put in a pool.
    pub results: Vec<(u64, String)>,
    pub reads: Vec<u64>,
    pub writes: Vec<u64>,
    notes: Vec<String>,
}

/// What is known of an argument beyond what is stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drawn {
    text: String,
    spelt: String,
    stack: Vec<usize>,
    /// How far a number is from the simplest in its range.
    pub distance: u64,
    /// For bytes, the function that shows what they decode to.
    pub describer: u64,
}

/// The first line that calls one of these kinds of step, in bytes that are neither a stored timeline nor marked as a text.
fn misread(input: &[u8], kinds: &[u32]) -> Option<Problem> {
    (!input.starts_with(HEADER) && !is_text(input)).then_some(())?;
    let is_call = |line: &str| {
        let name = line.split_once('(').and_then(|it| it.0.rsplit([' ', '\t', '\u{feff}']).next());
        name.is_some_and(|name| name.len() > 1 && kinds.contains(&hash(name)))
    };
    let line = 1 + std::str::from_utf8(input).ok()?.lines().position(is_call)? as u64;
    let message = format!("this is a program, but the file was read as random steps. Give it a name that ends in `.{TEXT_EXTENSION}`, or start it with the line `{TEXT_HEADER}`");
    Some(Problem { line, is_mistake: true, message, words: Vec::new(), unmatched: None })
}

impl Program {
    /// Reads the journal of a run of `input`, unless no timeline was made of all of that.
    pub fn read(journal: &[u8], input: &[u8]) -> Option<Self> {
        let reports = journal::reports(journal)?;
        let opened = reports.first().filter(|report| report.event == Event::Opened)?;
        let mut program = Self::default();
        reports.iter().for_each(|report| _ = program.add(report));
        program.problems.extend(misread(input, &program.listed));
        (opened.numbers[0] == input.len() as u64).then_some(program)
    }

    /// The timeline of just these steps.
    pub fn pinned(&self) -> Vec<u8> {
        super::encode(&self.steps)
    }

    /// What a report says of this run of `input`, given a way to name the frames of a stack.
    pub fn to_timeline(&self, input: &[u8], frames: fn(&[usize]) -> Vec<Frame>) -> Timeline {
        let texts = |is_exact| {
            self.steps
                .iter()
                .zip(&self.lines)
                .map(|(step, line)| line.text(step, is_exact))
                .collect()
        };
        let (places, mut faults) = (self.faults(), Vec::new());
        for &(step, argument) in &places[places.len().saturating_sub(MOST_FAULTS)..] {
            let (line, stored) = (&self.lines[step], &self.steps[step]);
            let name = line
                .argument(stored, argument)
                .trim_end_matches("true")
                .trim_end_matches([':', '=', ' '])
                .to_owned();
            faults.push(Fault {
                step,
                argument,
                name,
                frames: frames(&line.arguments[argument].stack),
            });
        }
        Timeline {
            pinned: self.pinned(),
            steps: texts(false),
            spelt: extension::offer().then(|| texts(true)),
            ends_in_step: self.ends_in_step,
            has_passed: false,
            unknown_steps: self.unknown_steps(input) as u64,
            problems: self.problems.clone(),
            faults,
        }
    }

    /// The index of each chance's step that came, and its own there. Only a run that was asked for text shows them.
    pub fn faults(&self) -> Vec<(usize, usize)> {
        let mut places = Vec::new();
        for (index, (step, line)) in self.steps.iter().zip(&self.lines).enumerate() {
            let has_come = |&at: &usize| {
                step.arguments[at].is_one() && line.arguments[at].text.ends_with(" true")
            };
            places.extend((0..step.arguments.len()).filter(has_come).map(|at| (index, at)));
        }
        places
    }

    /// The text of a step, if the run was asked for that.
    pub fn text(&self, index: usize) -> Option<String> {
        Some(self.lines.get(index)?.text(&self.steps[index], false))
    }

    /// Whether the target asked for steps, took none, and had none enabled.
    pub fn is_idle(&self) -> bool {
        self.is_stuck && self.steps.iter().all(Step::is_lone)
    }

    /// How many steps this run of `input` skipped because the target never listed their kind.
    pub fn unknown_steps(&self, input: &[u8]) -> usize {
        let mut stored = super::decode(input);
        stored.retain(|step| !step.is_lone());
        // A run that died may not have come to list the kinds of its later steps.
        if !self.has_ended {
            let last = self.steps.iter().rfind(|step| !step.is_lone()).map(|step| step.label);
            stored.truncate(stored.iter().position(|step| Some(step.label) == last).unwrap_or(0));
        }
        stored.iter().filter(|step| step.kind != OPEN && !self.listed.contains(&step.kind)).count()
    }

    fn add(&mut self, report: &Report) -> Option<()> {
        let Report { event, numbers: [first, second], bytes } = *report;
        let text = || String::from_utf8_lossy(bytes).replace(['\n', '\r'], " ");
        let line = self.lines.last_mut();
        match event {
            Event::Opened => {}
            Event::Step => {
                let step = Step { kind: first as u32, label: second as u32, arguments: Vec::new() };
                self.ends_in_step = !step.is_lone();
                self.steps.push(step);
                self.lines.push(Line { name: text(), ..Line::default() });
            }
            Event::Argument => {
                let (tag, name) = (Tag::of((first >> 16) as u8)?, first as u16);
                self.steps.last_mut()?.arguments.push(Argument { tag, name, value: bytes.into() });
                let (describer, distance) =
                    if tag == Tag::Bytes { (second, 0) } else { (0, second) };
                line?.arguments.push(Drawn { distance, describer, ..Drawn::default() });
            }
            Event::Shown => line?.arguments.last_mut()?.text = text(),
            Event::Made => line?.results.push((first, text())),
            Event::Note => line?.notes.push(text()),
            Event::Reads | Event::Writes if second == 1 => self.final_touches.push(first),
            Event::Reads => line?.reads.push(first),
            Event::Writes => line?.writes.push(first),
            Event::Ended => (self.ends_in_step, self.has_ended) = (false, true),
            Event::Listed => self.listed.push(first as u32),
            Event::Stuck => self.is_stuck = true,
            Event::Spelt => line?.arguments.last_mut()?.spelt = text(),
            Event::Problem => {
                let mut words = Vec::from_iter(text().split(GAP).map(String::from));
                self.problems.push(Problem {
                    line: first,
                    is_mistake: second == 1,
                    message: words.remove(0),
                    words,
                    unmatched: None,
                });
            }
            Event::Unmatched => {
                self.problems.last_mut()?.unmatched =
                    Some((first, ((second >> 32) as usize, second as u32 as usize)))
            }
            Event::Stack => {
                line?.arguments.last_mut()?.stack =
                    bytes.as_chunks().0.iter().map(|it| usize::from_ne_bytes(*it)).collect()
            }
            Event::Branches => self.branches.push(first as usize),
        }
        Some(())
    }
}

impl Line {
    /// A chance prints only if it happens, so one of several with its name says which it is.
    fn argument(&self, step: &Step, at: usize) -> String {
        let text = &self.arguments[at].text;
        let Some(name) = text.strip_suffix(": true") else { return text.clone() };
        let is_namesake = |&other: &usize| step.arguments[other].name == step.arguments[at].name;
        let namesakes = || (0..self.arguments.len()).filter(is_namesake);
        if namesakes().all(|other| !self.arguments[other].text.is_empty()) {
            return text.clone();
        }
        format!("{name}#{}: true", namesakes().filter(|&other| other <= at).count())
    }

    /// Its step as a line of a program, such as `file1 = open(mode: Append)`. Only one that `is_exact` always reads back.
    fn text(&self, step: &Step, is_exact: bool) -> String {
        let shown = (0..self.arguments.len()).map(|at| {
            if is_exact {
                self.arguments[at].spelt.clone()
            } else {
                self.argument(step, at)
            }
        });
        let mut text = shown.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ");
        let mut notes = self.notes.clone();
        let word = |name: &str| if is_exact { quoted(name) } else { name.to_owned() };
        if !step.is_lone() {
            // `file1 = Open(mode)` may be a draw of a value.
            let is_like_value =
                is_exact && !self.results.is_empty() && self.name.starts_with(char::is_uppercase);
            text = format!(
                "{}({text})",
                if is_like_value { format!("{:?}", self.name) } else { word(&self.name) }
            );
        } else if step.label > 0 && !is_exact {
            notes.insert(0, format!("draw {}", u64::from(step.label) + 1));
        }
        let results = Vec::from_iter(self.results.iter().map(|(_, name)| word(name)));
        match &results[..] {
            [] => {}
            [only] => text = format!("{only} = {text}"),
            _ => text = format!("({}) = {text}", results.join(", ")),
        }
        if !notes.is_empty() {
            // These would make the comment mean something.
            let is_taken =
                is_exact && ["draw ", "fuzzpath steps "].iter().any(|it| notes[0].starts_with(it));
            text =
                format!("{text}  // {}{}", if is_taken { "note: " } else { "" }, notes.join("; "));
        }
        text
    }
}
