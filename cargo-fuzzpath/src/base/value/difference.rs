//! Finds the first place at which a decoded value is not the wanted one.

use super::token::{Group, Token};
use super::tree::Tree;
use std::collections::HashMap;

/// The indices of the first tokens that differ, in `wanted` and in `got`. Either may be past the end.
pub fn first(wanted: &Tree, got: &Tree) -> Option<(usize, usize)> {
    let (mut ours, mut theirs) = (0, 0);
    loop {
        (ours, theirs) = match (wanted.nodes.get(ours), got.nodes.get(theirs)) {
            (None, None) => return None,
            (Some(a), Some(b)) if a.token == b.token => match a.token {
                _ if a.digest == b.digest => (a.end, b.end),
                Token::Open(Group::Set, _) => match within_sets((wanted, ours), (got, theirs)) {
                    Ok(entries) => entries,
                    Err(difference) => return Some(difference),
                },
                _ => (ours + 1, theirs + 1),
            },
            _ => return Some((ours, theirs)),
        };
    }
}

/// The first wanted entry that a set lacks, with the spare one that is most like it. If there is no
/// such pair, the error has the end of one set in its place.
fn within_sets(
    (wanted, ours): (&Tree, usize),
    (got, theirs): (&Tree, usize),
) -> Result<(usize, usize), (usize, usize)> {
    let mut spare: HashMap<u64, usize> =
        got.entries(theirs).map(|entry| (got.nodes[entry].digest, entry)).collect();
    let lacking = wanted.entries(ours).find(|&it| spare.remove(&wanted.nodes[it].digest).is_none());
    let likeness = |entry: usize| {
        let own = &wanted.nodes[lacking.unwrap_or(ours)..];
        let pairs = got.nodes[entry..got.nodes[entry].end].iter().zip(own);
        (pairs.take_while(|(a, b)| a.token == b.token).count(), got.nodes[entry].digest)
    };
    let end = |tree: &Tree, open: usize| match tree.onwards(open + 1).last() {
        Some(last) if tree.nodes[last].token == Token::Close => last,
        _ => tree.nodes.len(),
    };
    match (lacking, spare.into_values().max_by_key(|&entry| likeness(entry))) {
        (Some(lacking), Some(spare)) => Ok((lacking, spare)),
        (lacking, spare) => {
            Err((lacking.unwrap_or(end(wanted, ours)), spare.unwrap_or(end(got, theirs))))
        }
    }
}
