//! Timelines as text: the values that a text gives to draws, and the spelling that gives a draw back. See
//! `docs/programs.md`.
//!
//! No search comes here, so nothing has to be fast or to stay out of coverage.

mod guess;
mod script;
mod syntax;
mod tokens;

use crate::format::{self, quoted};
use crate::interface::{Describe, Event, Listener, GAP};
use crate::player::Phase;
use script::Script;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use syntax::Given;

/// Where a run departs from its text.
#[derive(Default)]
pub struct Problem {
    line: usize,
    /// Whether the text is wrong, and does not just ask for what cannot happen in this run.
    is_mistake: bool,
    message: String,
    /// A word that is not known, and then those that are.
    words: Vec<String>,
    /// The numbers of its [`Event::Unmatched`], if it has one.
    unmatched: Option<[u64; 2]>,
}

impl Problem {
    fn skip(line: usize, message: String) -> Self {
        Self { line, message, ..Self::default() }
    }

    fn mistake(line: usize, message: String) -> Self {
        Self { is_mistake: true, ..Self::skip(line, message) }
    }

    fn among<'a>(self, word: &str, known: impl IntoIterator<Item = &'a String>) -> Self {
        Self {
            words: [word.to_owned()].into_iter().chain(known.into_iter().cloned()).collect(),
            ..self
        }
    }
}

/// What the last draw was made of.
#[derive(Clone, Default)]
enum Origin {
    /// Its text says all.
    #[default]
    Plain,
    /// A number or an index, and whether its text is enough to find that.
    Number(i128, Option<bool>),
    Bytes {
        bytes: Vec<u8>,
        type_name: &'static str,
        describe: Describe,
    },
}

#[derive(Default)]
struct State {
    script: Script,
    /// The last draw: which of its name it is, what the text gave for it, and what it came to.
    last: (u32, Option<Given>, Origin),
    /// The number of each name's last draw that was spelt, outside the steps and in the current one.
    spelt: [BTreeMap<String, u32>; 2],
}

/// The part of a timeline that deals with text. Its lock is never held while the target's code runs.
pub struct Text {
    state: Mutex<State>,
    listener: Option<&'static Listener>,
    has_extension: bool,
    is_spelling: bool,
}

impl Text {
    /// One that follows these bytes if they are a text.
    pub fn new(
        bytes: &[u8],
        listener: Option<&'static Listener>,
        has_extension: bool,
        is_spelling: bool,
    ) -> Self {
        let script = if format::is_text(bytes) { Script::of(bytes) } else { Script::default() };
        Self {
            state: Mutex::new(State { script, ..State::default() }),
            listener,
            has_extension,
            is_spelling,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Works on the script, and tells of any problem. A listener with no extension is a test of regressions.
    pub fn follow<T>(&self, work: impl FnOnce(&mut Script) -> T) -> T {
        let (result, problems) = {
            let script = &mut self.lock().script;
            (work(script), std::mem::take(&mut script.problems))
        };
        for Problem { line, is_mistake, message, words, unmatched } in problems {
            let parts =
                Vec::from_iter([&message].into_iter().chain(&words).map(|it| it.replace(GAP, " ")));
            match (self.listener, self.has_extension) {
                (_, true) => {
                    self.report(Event::Problem, [line as u64, is_mistake.into()], &parts.join(&GAP.to_string()));
                    unmatched.inspect(|numbers| self.report(Event::Unmatched, *numbers, ""));
                }
                (Some(_), false) => panic!("line {line}: {message}\nEdit the program, or try it with `cargo fuzzpath keep FILE`."),
                (None, false) => eprintln!("fuzzpath: line {line} of a timeline: {message}"),
            }
        }
        result
    }

    fn report(&self, event: Event, [first, second]: [u64; 2], text: &str) {
        self.listener.inspect(|it| (it.report)(event, first, second, text.as_ptr(), text.len()));
    }

    fn complain(&self, problem: Problem) {
        self.follow(|script| script.problems.push(problem));
    }

    /// Keeps up with the player, which has come to the step of this label. Gives false if that is to be skipped.
    pub fn turn(&self, [before, now]: [Phase; 2], label: u32, live: &[u64]) -> bool {
        if now == Phase::Checking {
            return true;
        }
        self.lock().spelt[1].clear();
        self.follow(|script| {
            script.end(!matches!(before, Phase::Seeking(_)));
            !matches!(now, Phase::Seeking(_)) || script.begin(label, live)
        })
    }

    fn draw(&self, name: &str, is_in_step: bool) -> Option<Given> {
        let (number, given) = self.follow(|script| script.draw(name, is_in_step));
        self.lock().last = (number, given.clone(), Origin::Plain);
        given
    }

    /// The number that is given for a draw from a range.
    pub fn number(&self, name: &str, is_in_step: bool, [low, high]: [i128; 2]) -> Option<i128> {
        let Given { line, text, exact, .. } = self.draw(name, is_in_step)?;
        let number = tokens::integer(&text)
            .or(exact.as_deref().and_then(tokens::integer))
            .filter(|it| (low..=high).contains(it));
        if number.is_none() {
            self.complain(Problem::mistake(
                line,
                format!("`{name}` is a number from {low} to {high} there, and not `{text}`"),
            ));
        }
        number
    }

    /// The index that is given for a draw from these options.
    pub fn pick(&self, name: &str, is_in_step: bool, options: &[String]) -> Option<usize> {
        let Given { line, text, exact, .. } = self.draw(name, is_in_step)?;
        let is_it = |index: &usize| {
            options.get(*index).is_some_and(|it| text.is_empty() || tokens::are_alike(it, &text))
        };
        let index = exact
            .as_ref()
            .and_then(|it| it.parse().ok())
            .filter(is_it)
            .or((0..options.len()).find(|it| !text.is_empty() && is_it(it)));
        if index.is_none() {
            let text = exact.filter(|_| text.is_empty()).map_or(text, |it| format!("@ {it}"));
            self.complain(
                Problem::mistake(line, format!("`{text}` is none of the options of `{name}`"))
                    .among(&text, options),
            );
        }
        index
    }

    /// Whether a chance is to come, if the text says.
    pub fn chance(&self, name: &str, is_in_step: bool, probability: f64) -> Option<bool> {
        let Given { line, text, .. } = self.draw(name, is_in_step)?;
        match text.parse::<bool>() {
            Ok(happens) if probability != f64::from(u8::from(!happens)) => return Some(happens),
            Ok(_) => self.complain(Problem::skip(
                line,
                format!("`{name}: {text}` was skipped, since its chance is {probability} there"),
            )),
            Err(_) => self.complain(Problem::mistake(
                line,
                format!("`{name}` is `true` or `false`, and not `{text}`"),
            )),
        }
        None
    }

    /// The thread that is given for a switch away from this one.
    #[cfg(feature = "shuttle")]
    pub fn switch(&self, from: usize, is_in_step: bool) -> Option<usize> {
        self.draw(&syntax::switch_from(from), is_in_step)?.text.parse().ok()
    }

    /// The bytes that are given for a value of `any`. [`Self::show`] checks them.
    pub fn bytes(&self, name: &str, is_in_step: bool, describe: Describe) -> Option<Vec<u8>> {
        let Given { line, text, exact, .. } = self.draw(name, is_in_step)?;
        let byte = |hex: &str, at: usize| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let written: Option<Option<Vec<u8>>> =
            exact.map(|hex| (0..hex.len()).step_by(2).map(|at| byte(&hex, at)).collect());
        if written == Some(None) {
            self.complain(Problem::mistake(
                line,
                format!("the bytes of `{name}` are pairs of hexadecimal digits"),
            ));
        }
        let written = written.flatten();
        let is_right = |bytes: &Vec<u8>| {
            text.is_empty() || describe(bytes).is_some_and(|it| tokens::are_alike(&it, &text))
        };
        written.clone().filter(is_right).or_else(|| guess::bytes_of(&text, describe)).or(written)
    }

    /// The last draw has come to this number, or to this index among some options.
    pub fn settle_number(&self, number: i128, options: &[String]) {
        let own = options.get(number as usize);
        let is_first =
            own.map(|own| !options[..number as usize].iter().any(|it| tokens::are_alike(it, own)));
        self.lock().last.2 = Origin::Number(number, is_first);
    }

    /// The same for the bytes of a type.
    pub fn settle_bytes(&self, bytes: &[u8], type_name: &'static str, describe: Describe) {
        self.lock().last.2 = Origin::Bytes { bytes: bytes.to_vec(), type_name, describe };
    }

    /// Checks the last draw's value against the text, and spells it.
    pub fn show(&self, name: &str, is_in_step: bool, value: &dyn std::fmt::Debug) {
        let ((_, given, origin), text) = (self.lock().last.clone(), format!("{value:?}"));
        if let (Some(Given { line, text: wanted, span, .. }), Origin::Bytes { describe, .. }) =
            (given, &origin)
        {
            if !wanted.is_empty()
                && ![&text, &format!("{value:#?}")].iter().any(|it| tokens::are_alike(it, &wanted))
            {
                let unmatched =
                    Some([*describe as usize as u64, (span.start as u64) << 32 | span.end as u64]);
                self.complain(Problem {
                    unmatched,
                    ..Problem::mistake(line, format!("no bytes are known for `{name}: {wanted}`"))
                });
            }
        }
        if !self.is_spelling {
            return;
        }
        let (exact, is_enough) = match origin {
            Origin::Plain => (String::new(), true),
            Origin::Number(number, is_enough) => {
                (number.to_string(), is_enough.unwrap_or(text == number.to_string()))
            }
            Origin::Bytes { bytes, type_name, describe } => {
                let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
                (hex, guess::is_enough(&text, &bytes, type_name, describe))
            }
        };
        let start =
            quoted(name) + &self.ordinal(name, is_in_step) + if is_in_step { ": " } else { " = " };
        let spelt =
            if is_enough { format!("{start}{text}") } else { format!("{start}{text} @ {exact}") };
        // A Debug text of the user's may be anything.
        let read = syntax::read(&if is_in_step { format!("step({spelt})") } else { spelt.clone() })
            .unwrap_or_default();
        let givens =
            Vec::from_iter(read.calls.iter().flat_map(|it| &it.arguments).chain(&read.draws));
        let is_whole = matches!(givens[..], [only] if only.text == text && !text.is_empty() && only.exact.is_none() == is_enough);
        let is_printable = text.chars().all(|c| c.escape_debug().len() == 1 || "\"'\\".contains(c));
        self.spell(&if is_whole && is_printable { spelt } else { format!("{start}@ {exact}") });
    }

    /// Spells the use of a pool's value.
    pub fn show_reference(&self, pool: &str, is_in_step: bool, variable: &str) {
        self.spell(&if is_in_step {
            quoted(variable)
        } else {
            format!("{} = {}", quoted(pool), quoted(variable))
        });
    }

    /// Spells a context switch.
    #[cfg(feature = "shuttle")]
    pub fn show_switch(&self, [from, to]: [usize; 2], is_in_step: bool) {
        let ordinal = self.ordinal(&syntax::switch_from(from), is_in_step);
        self.spell(&format!("switch{ordinal}(from: thread {from}, to: thread {to})"));
    }

    /// Which draw of its name the last is, unless the one before it was spelt.
    fn ordinal(&self, name: &str, is_in_step: bool) -> String {
        let mut state = self.lock();
        let number = state.last.0;
        let before =
            state.spelt[usize::from(is_in_step)].insert(name.to_owned(), number).unwrap_or(0);
        if number == before + 1 {
            String::new()
        } else {
            format!("#{number}")
        }
    }

    fn spell(&self, text: &str) {
        if self.is_spelling {
            self.report(Event::Spelt, [0; 2], text);
        }
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.follow(Script::finish);
        }
    }
}
