//! Remembers the edits that worked, so that a long list costs few more decodings than a short one.

use super::edit::{Edit, Mark};
use super::tape::Tape;
use super::token::{Group, Token};
use super::tree::{hash, mix, Tree};
use std::collections::HashMap;

/// After so many tokens with no known edit, none is likely to follow.
const LONGEST_GAP: usize = 256;

/// For the tokens from one edit to the next, how far on that lies and what it is.
pub struct Habits {
    /// For each token, a hash of its place in the type. Those that take no bytes have none.
    sites: Vec<Option<u64>>,
    known: HashMap<u64, (usize, Edit)>,
}

impl Habits {
    /// None yet, for this value.
    pub fn new(wanted: &Tree) -> Self {
        Self { sites: sites(wanted), known: HashMap::new() }
    }

    /// Takes note that the value's entries have been moved.
    pub fn follow(&mut self, wanted: &Tree) {
        self.sites = sites(wanted);
    }

    /// Notes the edit that gave a token, and the mark before it.
    pub fn learn(&mut self, last: Mark, token: usize, at: usize, edit: Edit) {
        let is_general = matches!(edit, Edit::Byte(_) | Edit::Plain(_) | Edit::F32 | Edit::F64)
            || matches!(edit, Edit::Ranged(..) | Edit::Run { .. });
        let key = self.keys(last).find(|it| it.0 == token).filter(|_| is_general);
        if let Some(((_, key), gap)) = key.zip(at.checked_sub(last.at)) {
            self.known.insert(key, (gap, edit));
        }
    }

    /// Makes the edits that are known to follow a mark, for the tokens before `end`, and gives their marks.
    pub fn repeat(&self, tape: &mut Tape, wanted: &Tree, mut last: Mark, end: usize) -> Vec<Mark> {
        let next = || {
            let mut keys = self.keys(last).take_while(|it| it.0 < end);
            let (token, (gap, edit)) = keys.find_map(|it| Some((it.0, self.known.get(&it.1)?)))?;
            last = edit.apply(tape, last.at + gap, wanted, token)?;
            Some(last)
        };
        std::iter::from_fn(next).collect()
    }

    /// The tokens after a mark, each with a hash of the way to it.
    fn keys(&self, last: Mark) -> impl Iterator<Item = (usize, u64)> + '_ {
        let start = last.next.checked_sub(1).and_then(|it| *self.sites.get(it)?);
        let sites = (last.next..self.sites.len()).filter_map(|at| Some((at, self.sites[at]?)));
        sites.take(LONGEST_GAP).scan(start.unwrap_or_default(), |key, (at, site)| {
            *key = mix(*key, site);
            Some((at, *key))
        })
    }
}

fn sites(tree: &Tree) -> Vec<Option<u64>> {
    let (mut all, mut entries) = (Vec::<(u64, bool)>::new(), vec![0; tree.nodes.len()]);
    for node in &tree.nodes {
        let around = node.parent.map_or(0, |parent| all[parent].0);
        let is_fixed = |parent: &usize| {
            matches!(
                tree.nodes[*parent].token,
                Token::Open(Group::Tuple | Group::Struct | Group::Time, _)
            )
        };
        all.push(match (node.token, node.parent.filter(is_fixed)) {
            (_, Some(parent)) => {
                entries[parent] += 1;
                (mix(around, entries[parent]), false)
            }
            (Token::Scalar(_), _) => (mix(around, 0), true),
            // A type with a name is the same wherever it stands, also within itself.
            (Token::Open(_, name), _) if !["", "Some", "Ok", "Err"].contains(&name) => {
                (hash(node.token), true)
            }
            (token, _) => (mix(around, hash(token)), true),
        });
    }
    all.into_iter().map(|(site, takes_bytes)| takes_bytes.then_some(site)).collect()
}
