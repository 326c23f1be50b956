//! Turns the steps of a run into the body of a test.

use crate::analyses::transcript::Step;
use std::collections::{BTreeMap, BTreeSet};

/// A line gets no longer than this by taking in another.
const WIDEST: usize = 88;

/// Several bodies, each shorter and less sure to do the same than the next.
pub fn bodies(steps: &[Step]) -> Vec<Vec<String>> {
    let without_drops = |steps: Vec<Step>| {
        let last = steps.len().saturating_sub(1);
        Vec::from_iter(
            steps
                .into_iter()
                .enumerate()
                .filter(|(at, it)| *at == last || !it.code.starts_with("drop("))
                .map(|it| it.1),
        )
    };
    let (needed, brief) = (slice(steps.to_vec()), slice(without_drops(steps.to_vec())));
    let all = [inline(brief, true), inline(needed.clone(), false), needed, steps.to_vec()];
    let mut all = Vec::from(all.map(|steps| lines(&steps)));
    all.dedup();
    all
}

/// Code in pieces, of which every second one is a variable.
fn pieces(code: &str) -> Vec<&str> {
    let (mut all, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = code[at..].chars().next() {
        let rest = &code[at..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let mut is_escaped = true;
        let mut is_end = |c: char| {
            let ends = c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            ends
        };
        let len = match first {
            '\'' if rest.starts_with("'\"'") => 3,
            '"' => rest.find(&mut is_end).map_or(rest.len(), |end| end + 1),
            _ => word.max(first.len_utf8()),
        };
        if rest[..word].rsplit_once("__").is_some_and(|it| it.1.parse::<u32>().is_ok()) {
            all.extend([&code[start..at], &rest[..word]]);
            start = at + word;
        }
        at += len;
    }
    all.push(&code[start..]);
    all
}

fn variables(code: &str) -> impl Iterator<Item = &str> {
    pieces(code).into_iter().skip(1).step_by(2)
}

fn replaced(code: &str, mut replace: impl FnMut(&str) -> String) -> String {
    pieces(code)
        .into_iter()
        .enumerate()
        .map(|(at, it)| if at % 2 == 1 { replace(it) } else { it.to_owned() })
        .collect()
}

/// Code without the numbers that a script gives its variables.
pub fn unnumbered(code: &str) -> String {
    replaced(code, |it| it.rsplit_once("__").unwrap_or_default().0.to_owned())
}

fn defined(step: &Step) -> impl Iterator<Item = &str> {
    variables(step.pattern.as_deref().unwrap_or_default())
}

/// The steps that the last depends on.
fn slice(steps: Vec<Step>) -> Vec<Step> {
    // What was got by changing a value may borrow from it, and change it in turn.
    let mut sources: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    let mut effects = Vec::new();
    for step in &steps {
        let changed = step.changed.iter().map(|it| it.trim_start_matches('*'));
        let changed = BTreeSet::from_iter(
            changed.flat_map(|it| sources.get(it).into_iter().flatten().copied().chain([it])),
        );
        sources.extend(defined(step).map(|it| (it, changed.clone())));
        effects.push(changed);
    }
    let (mut needed, mut kept) = (BTreeSet::new(), Vec::new());
    for (step, changed) in steps.iter().zip(&effects).rev() {
        if kept.is_empty()
            || defined(step).chain(changed.iter().copied()).any(|it| needed.contains(it))
        {
            needed.extend(variables(&step.code));
            kept.push(step.clone());
        }
    }
    kept.reverse();
    kept
}

/// Puts drawn values where they are used, and with `chains` the results of calls too.
fn inline(mut steps: Vec<Step>, chains: bool) -> Vec<Step> {
    for calls in [false, true].into_iter().filter(|&calls| chains || !calls) {
        let mut at = 0;
        while at < steps.len() {
            let (earlier, later) = steps.split_at_mut(at + 1);
            let step = &earlier[at];
            let name = step
                .pattern
                .as_deref()
                .filter(|it| pieces(it) == ["", it, ""] && step.kind.is_none() == calls);
            let Some(name) = name.filter(|name| can_inline(step, name, later)) else {
                at += 1;
                continue;
            };
            for user in later {
                let swap = |code: &str| {
                    replaced(code, |it| if it == name { step.code.clone() } else { it.to_owned() })
                };
                user.changed = user
                    .changed
                    .iter()
                    .map(|it| swap(it))
                    .chain(step.changed.iter().cloned())
                    .collect();
                let receiver = step.code.trim_start_matches("&mut ").trim_start_matches('&');
                user.code =
                    swap(&user.code).replace(&format!("{}.", step.code), &format!("{receiver}."));
            }
            steps.remove(at);
        }
    }
    steps
}

fn can_inline(step: &Step, name: &str, later: &[Step]) -> bool {
    let code = &step.code;
    if step.kind.is_some() && matches!(pieces(code)[..], ["" | "&" | "&mut ", _, ""]) {
        return true;
    }
    let uses = later
        .iter()
        .enumerate()
        .flat_map(|(at, it)| variables(&it.code).filter(|it| *it == name).map(move |_| at));
    let ([at], false) =
        (&Vec::from_iter(uses)[..], later.iter().any(|it| it.changed.iter().any(|it| it == name)))
    else {
        return false;
    };
    let (before, after) = later[*at].code.split_once(name).unwrap_or_default();
    let is_simple = !code.contains(['(', '[', '.']) && !code.starts_with(['-', '&'])
        || code.starts_with('"') && code.ends_with('"');
    let fits =
        code.len() <= name.len() || later[*at].code.len() + code.len() <= WIDEST + name.len();
    let is_receiver = after.starts_with(['.', '[']);
    fits && match step.kind {
        // The type would be lost, or a temporary dropped too soon.
        Some(_)
            if code.contains("into()")
                || code.contains("FromIterator")
                || code.starts_with(['{', '&']) && code.contains(['(', '!']) =>
        {
            false
        }
        Some(_) if is_receiver => code.starts_with(['"', 'b']),
        Some(_) => is_simple || !before.ends_with('&'),
        None if is_receiver => {
            *at == 0
                && before.is_empty()
                && !code.starts_with(['&', '*'])
                && (is_simple || code.ends_with(')'))
        }
        None => is_simple && variables(code).next().is_none(),
    }
}

/// Whether some code says its type itself.
fn is_told(kind: &str, code: &str) -> bool {
    kind == "&str"
        || kind == "String"
        || kind.starts_with("std::io::Cursor") && code.contains("b\"")
}

fn lines(steps: &[Step]) -> Vec<String> {
    let used = BTreeSet::from_iter(steps.iter().flat_map(|it| variables(&it.code)));
    let changed = BTreeSet::from_iter(steps.iter().flat_map(|it| &it.changed).map(String::as_str));
    let (mut names, mut counts) = (BTreeMap::new(), BTreeMap::new());
    for variable in steps.iter().flat_map(defined).filter(|it| used.contains(it)) {
        let stem =
            variable.rsplit_once("__").unwrap_or_default().0.trim_end_matches(char::is_numeric);
        let count = counts.entry(stem).and_modify(|it| *it += 1).or_insert(1);
        let is_plain = *count == 1 && syn::parse_str::<syn::Ident>(stem).is_ok();
        names.insert(variable, if is_plain { stem.to_owned() } else { format!("{stem}{count}") });
    }
    let line = |step: &Step| {
        let code = replaced(&step.code, |it| names.get(it).map_or(it, String::as_str).to_owned());
        let Some(pattern) =
            step.pattern.as_ref().filter(|_| defined(step).any(|it| used.contains(it)))
        else {
            return format!(
                "{}{code};",
                if code.starts_with(['&', '*']) && !code.contains("= ") { "let _ = " } else { "" }
            );
        };
        let declare = |it: &str| {
            names.get(it).map_or("_".into(), |name| {
                format!("{}{name}", if changed.contains(it) { "mut " } else { "" })
            })
        };
        let kind = step
            .kind
            .as_ref()
            .filter(|kind| !is_told(kind, &code))
            .map(|kind| format!(": {kind}"))
            .unwrap_or_default();
        let exit = if pattern.contains(char::is_uppercase) { " else { return }" } else { "" };
        format!("let {}{kind} = {code}{exit};", replaced(pattern, declare))
    };
    let all = Vec::from_iter(steps.iter().map(line));
    let folded = all.chunk_by(|a, b| a == b).map(|same| match same {
        [line, _, _, ..] => {
            vec![format!("for _ in 0..{} {{", same.len()), format!("    {line}"), "}".to_owned()]
        }
        few => few.to_vec(),
    });
    folded.flatten().collect()
}

#[cfg(test)]
mod tests {
    use crate::analyses::transcript::Transcript;

    fn shortest(script: &str) -> String {
        super::bodies(&Transcript::parse(&script.replace(" | ", "\t")).steps)[0].join(" ")
    }

    #[test]
    fn what_the_failure_needs_stays_and_is_put_where_it_is_used() {
        let script = "do | f | Grid::new() | \nbind | grid__1\ndo | f | grid__1.len() | \n\
            let | f | row__2 | usize | 3\ndo | f | grid__1.row_mut(row__2) | grid__1\nbind | Some(row__3)\n\
            do | f | row__3.pop() | *row__3\ndo | f | row__3.pop() | *row__3\ndo | f | row__3.pop() | *row__3\n\
            let | f | name__4 | &str | \"\\\" grid__1\"\ndo | f | grid__1.find(name__4) | ";
        let expected =
            "let mut grid = Grid::new(); let Some(row) = grid.row_mut(3) else { return }; \
            for _ in 0..3 {     row.pop(); } grid.find(\"\\\" grid__1\");";
        assert_eq!(shortest(script), expected);
    }

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_script_gives_bodies(lines in proptest::collection::vec(r#"(do\tf\t|let\tf\ta__1\tT\t|bind\t)(a__[12]|["'\\é.&( ]){0,8}(\t\*?a__[12])?"#, 0..8)) {
            assert!(lines.iter().all(|line| super::pieces(line).concat() == *line));
            assert!(!super::bodies(&Transcript::parse(&lines.join("\n")).steps).is_empty());
        }
    }

    #[test]
    fn a_builder_is_one_chain() {
        let script = "do | f | Config::new() | \nbind | c__1\nlet | f | n__2 | u8 | 0\n\
            do | f | c__1.size(n__2) | \nbind | c__3\nlet | f | c__4 | Config | c__3\ndo | f | c__4.build() | ";
        assert_eq!(shortest(script), "Config::new().size(0).build();");
    }
}
