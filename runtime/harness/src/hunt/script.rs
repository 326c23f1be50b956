//! Writes down what a run does, as Rust, in the file that `FUZZPATH_SCRIPT` names.
//!
//! Each line is written before it is done, and has fields with tabs between them. A variable's name
//! ends in `__` and a number of its own.
//!
//! | Line | Meaning |
//! |---|---|
//! | `run HASH` | A run of the input with this hash begins. |
//! | `enter NAME`, `leave` | A call begins, or ends. |
//! | `let FILE VARIABLE TYPE VALUE` | A value was drawn, in that source file. |
//! | `number MAGNITUDE` | So was a number. |
//! | `do FILE EXPRESSION VARIABLES` | This is run, and may change those variables, or with a `*` what they point to. |
//! | `bind PATTERN` | Its result matched. |
//! | `hostile` | The run makes its first hostile call. |
//! | `fuse N` | The Nth callback within the last expression is to panic. |
//! | `unwound` | That expression has panicked, and the run goes on. |
//! | `refused` | The last error that the system gave the call, which now ends or panics, was confinement's. |
//! | `version` | A comparison starts anew, with its next version. |
//! | `result TEXT` | What the last expression gave in that one |
//! | `differs N LABEL EARLIER TODAY ROUTE` | The Nth results are these two, and their statement took that route. |
//! | `panic SITE` | The run panics. The site ends in `parsed` if no argument was drawn, or else in `drawn`. |

use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

fn file() -> Option<&'static File> {
    static FILE: OnceLock<Option<File>> = OnceLock::new();
    let open = || {
        File::options().append(true).create(true).open(std::env::var_os("FUZZPATH_SCRIPT")?).ok()
    };
    FILE.get_or_init(open).as_ref()
}

/// Whether there is a script to write.
pub fn is_wanted() -> bool {
    file().is_some()
}

/// Adds a line, if there is a script.
#[cold]
pub fn write(fields: &[&str]) {
    let fields: Vec<String> = fields.iter().map(|it| it.replace(['\t', '\n'], " ")).collect();
    let _ = file().map(|mut file| file.write_all((fields.join("\t") + "\n").as_bytes()));
}

/// Adds the line `refused`, if that is so.
pub fn write_refusal() {
    if io::Error::last_os_error().kind() == io::ErrorKind::PermissionDenied {
        write(&["refused"]);
    }
}

/// What a name in a call's source stands for.
pub struct Binding {
    pub name: String,
    /// Nothing, `&` or `&mut `.
    pub borrow: &'static str,
    /// A variable, perhaps after a `*`.
    pub place: String,
    pub is_mutable: bool,
}

/// What one run has written.
#[derive(Default)]
pub struct Script {
    /// The names of each call that is under way.
    frames: Vec<Vec<Binding>>,
    /// The parts of the values that are being drawn, as Rust.
    pub parts: Vec<String>,
    variables: usize,
}

impl Script {
    pub fn enter(&mut self, call: &str, subjects: Vec<Binding>) {
        write(&["enter", call]);
        // It fails with another error, which takes the place of an earlier call's.
        let _ = File::open("");
        self.frames.push(subjects);
    }

    /// Gives the call's last variable, which is its result if it has one.
    pub fn leave(&mut self) -> String {
        write_refusal();
        write(&["leave"]);
        self.frames.pop().and_then(|mut frame| frame.pop()).map(|it| it.place).unwrap_or_default()
    }

    fn declare(&mut self, name: &str, is_mutable: bool) -> String {
        self.variables += 1;
        let place = format!("{name}__{}", self.variables);
        let binding = Binding { name: name.into(), borrow: "", place: place.clone(), is_mutable };
        self.frames.last_mut().into_iter().zip([binding]).for_each(|(frame, it)| frame.push(it));
        place
    }

    fn find(&self, name: &str) -> Option<&Binding> {
        self.frames.last()?.iter().rfind(|binding| binding.name == name)
    }

    /// The variable that a name stands for.
    pub fn variable(&self, name: &str) -> String {
        self.find(name).map_or(name, |binding| &binding.place).to_owned()
    }

    /// Gives a name to the value that has just been drawn.
    pub fn drawn(&mut self, name: &str, kind: &str, file: &str) {
        let (value, variable) = (self.parts.pop().unwrap_or_default(), self.declare(name, false));
        write(&["let", file, &variable, kind, &value]);
    }

    /// Makes that name mutable.
    pub fn allow_change(&mut self) {
        let last = self.frames.last_mut().and_then(|frame| frame.last_mut());
        last.into_iter().for_each(|it| it.is_mutable = true);
    }

    pub fn before(&self, code: &str, file: &str) {
        let mut changed = Vec::new();
        let code = Vec::from_iter(code.lines().map(str::trim)).join(" ");
        let code = replace_names(&code, |done, name, rest| {
            let Binding { borrow, place, is_mutable, .. } = self.find(name)?;
            let variable = place.trim_start_matches('*');
            if *is_mutable || done.ends_with("&mut ") {
                changed.push(place.as_str());
            }
            Some(match rest.trim_start().starts_with(['.', '[']) {
                true => variable.to_owned(),
                false if !borrow.is_empty() && done.ends_with('*') => {
                    done.pop();
                    place.clone()
                }
                false => format!("{borrow}{place}"),
            })
        });
        write(&["do", file, &code, &changed.join(" ")]);
    }

    pub fn bind(&mut self, pattern: &str) {
        let pattern = replace_names(pattern, |done, name, rest| {
            let is_variable = name.starts_with(char::is_lowercase)
                && name != "mut"
                && !rest.trim_start().starts_with(['(', '{']);
            is_variable.then(|| self.declare(name, done.ends_with("mut ")))
        });
        write(&["bind", &pattern.replace("mut ", "")]);
    }
}

/// Offers `replace` each name in some code that may be a variable's, with the code before and after.
fn replace_names(
    code: &str,
    mut replace: impl FnMut(&mut String, &str, &str) -> Option<String>,
) -> String {
    let (mut done, mut rest, mut is_quoted) = (String::new(), code, false);
    while let Some(first) = rest.chars().next() {
        let len = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (word, after) = rest.split_at(len.max(first.len_utf8()));
        is_quoted ^= word == "\"" && !done.ends_with('\\');
        let before = done.trim_end();
        let is_member = before.ends_with("::") || before.ends_with('.') && !before.ends_with("..");
        let is_label = after.trim_start().starts_with(':') || after.starts_with("!(");
        let is_name = len > 0 && !is_quoted && !is_member && !is_label;
        let new = is_name.then(|| replace(&mut done, word, after)).flatten();
        done += new.as_deref().unwrap_or(word);
        rest = after;
    }
    done
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_names_that_may_be_variables_are_replaced() {
        let code = r#"f(a, a.a, a::a, A { a: a }, "a \" a", 0..a, a!())"#;
        let replaced = super::replace_names(code, |_, name, _| (name == "a").then(|| "X".into()));
        assert_eq!(replaced, r#"f(X, X.a, a::a, A { a: X }, "a \" a", 0..X, a!())"#);
    }
}
