//! Passes that delete and move whole nodes of the value.
//!
//! Each keeps its own outline in step with the shrinker's value, one piece for each token.

use super::layout::Layout;
use super::outline::{Outline, Piece};
use crate::base::sorted::sort_by_key;
use crate::input::edit::{read_integer, Short, ELEMENT_SIZES};
use crate::shrink::numbers::{together, Field};
use crate::shrink::search::stretch;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{PassResult, Subject};
use crate::shrink::value::{Group, Token, Value};
use std::ops::Range;

/// How many later siblings each node is paired with.
const NEIGHBOURS: usize = 8;

/// Calls `edit` on each group, outermost first, and again for as long as it returns an outline.
fn each_group(
    shrinker: &mut Shrinker,
    layout: &Layout,
    edit: fn(&mut Shrinker, &Outline, usize) -> PassResult<Option<Outline>>,
) -> PassResult {
    let Some(mut outline) = layout.outline.clone() else {
        return Ok(());
    };
    let mut open = 0;
    while open < outline.pieces.len() {
        let is_group = matches!(shrinker.value().tokens[open], Token::Open(..));
        match is_group.then(|| edit(shrinker, &outline, open)).transpose()? {
            Some(Some(edited)) => outline = edited,
            _ => open += 1,
        }
    }
    Ok(())
}

/// The elements of the collection that opens at `open`; none if that is something else.
fn elements(value: &Value, open: usize) -> Vec<Range<usize>> {
    match value.tokens.get(open) {
        Some(Token::Open(Group::List | Group::Set, _)) => value.children(open),
        _ => Vec::new(),
    }
}

/// The elements of every collection, each with where its collection opens.
fn collections(value: &Value) -> Vec<(usize, Vec<Range<usize>>)> {
    let all = (0..value.tokens.len()).map(|open| (open, elements(value, open)));
    all.filter(|(_, elements)| !elements.is_empty()).collect()
}

/// Attempts `rest`, from which `count` elements of the collection at `open` have been removed.
///
/// If the collection has no continue bytes, it has a count: before it, or at the input's end.
fn attempt_shorter(
    shrinker: &mut Shrinker,
    rest: Outline,
    open: usize,
    count: usize,
) -> PassResult<Option<Outline>> {
    const COUNT_BYTES: usize = 4;
    if rest.attempt(shrinker)? {
        return Ok(Some(rest));
    }
    let mut holders = vec![open, open.saturating_sub(1), rest.pieces.len() - 1];
    holders.dedup();
    for holder in holders {
        for at in (0..rest.pieces[holder].bytes.len()).rev().take(COUNT_BYTES) {
            if let Some(lower) = usize::from(rest.pieces[holder].bytes[at]).checked_sub(count) {
                let mut mended = rest.clone();
                mended.pieces[holder].bytes[at] = lower as u8;
                if mended.attempt(shrinker)? {
                    return Ok(Some(mended));
                }
            }
        }
    }
    // One at the end counts bytes, and may be wide.
    let last = rest.pieces.len() - 1;
    for (width, size) in
        [1, 2].into_iter().flat_map(|width| ELEMENT_SIZES.map(|size| (width, size)))
    {
        let mut mended = rest.clone();
        let Some(field) = mended.pieces[last].bytes.rchunks_exact_mut(width).next() else { break };
        let Some(lower) = read_integer(field, true).checked_sub((count * size) as u64) else {
            continue;
        };
        field.copy_from_slice(&Short::integer(lower, width, true));
        if mended.attempt(shrinker)? {
            return Ok(Some(mended));
        }
    }
    Ok(None)
}

/// Deletes runs of elements from each collection.
pub fn delete_elements(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    let Some(mut outline) = layout.outline.clone() else {
        return Ok(());
    };
    let mut open = 0;
    while open < outline.pieces.len() {
        let elements = elements(shrinker.value(), open);
        let mut end = elements.len();
        while end > 0 {
            let before = outline.clone();
            let deleted = stretch(end, &mut |count| {
                let run = elements[end - count].start..elements[end - 1].end;
                let rest = attempt_shorter(shrinker, before.spliced(run, &[]), open, count)?;
                Ok(rest.map(|rest| outline = rest).is_some())
            })?;
            end = end.saturating_sub(deleted + 1);
        }
        open += 1;
    }
    Ok(())
}

/// Deletes two elements at once, such as a push and its pop, or one from each of two lists.
pub fn delete_pairs(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    let Some(outline) = &layout.outline else {
        return Ok(());
    };
    let mut all: Vec<_> = (collections(shrinker.value()).into_iter())
        .flat_map(|(open, elements)| elements.into_iter().map(move |element| (open, element)))
        .collect();
    sort_by_key(&mut all, |(_, element)| element.start);
    for (index, (open, first)) in all.iter().enumerate() {
        let later = all[index..].iter().filter(|(_, second)| second.start >= first.end);
        for (_, second) in later.take(2 * NEIGHBOURS) {
            let rest = outline.spliced(second.clone(), &[]).spliced(first.clone(), &[]);
            if attempt_shorter(shrinker, rest, *open, 2)?.is_some() {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Deletes elements, and lowers the numbers that may be indices or sizes by as many.
pub fn delete_and_renumber(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    let Some(outline) = &layout.outline else {
        return Ok(());
    };
    let before = shrinker.bytes().to_vec();
    for (open, elements) in collections(shrinker.value()) {
        let suspects = index_sets(shrinker, &layout.integers, elements.len());
        for (first, element) in elements.iter().enumerate() {
            let later = |field: &&Field| field.read(&before) > first as i128;
            let shifted: Vec<Field> = layout.integers.iter().filter(later).copied().collect();
            for fields in [&shifted].into_iter().chain(&suspects) {
                let deleted = stretch(elements.len() - first, &mut |count| {
                    let mut bytes = before.clone();
                    for field in fields {
                        field.write(&mut bytes, field.read(&before).wrapping_sub(count as i128));
                    }
                    let run = element.start..elements[first + count - 1].end;
                    let rest = outline.refilled(&bytes).spliced(run, &[]);
                    Ok(attempt_shorter(shrinker, rest, open, count)?.is_some())
                })?;
                if deleted > 0 {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

/// Sets of numbers that may refer to a collection of `length` elements.
fn index_sets(shrinker: &Shrinker, integers: &[Field], length: usize) -> Vec<Vec<Field>> {
    let read = |field: &Field| field.read(shrinker.bytes());
    let mut small = integers.to_vec();
    small.retain(|field| (1..=length as i128).contains(&read(field)));
    let singles = small.iter().rev().map(|&field| vec![field]);
    let from = |least| small.iter().filter(|field| read(field) >= least).copied().collect();
    let upper = together::distinct_values(shrinker, &small).into_iter().map(from);
    singles.take(NEIGHBOURS).chain(upper.take(NEIGHBOURS)).collect()
}

/// Replaces each node by one inside it.
pub fn hoist_subtrees(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    each_group(shrinker, layout, hoist)
}

fn hoist(shrinker: &mut Shrinker, outline: &Outline, open: usize) -> PassResult<Option<Outline>> {
    const MOST_DESCENDANTS: usize = 24;
    let node = shrinker.value().node(open);
    let mut inner = shrinker.value().children(open);
    let mut next = 0;
    while next < inner.len() && inner.len() < MOST_DESCENDANTS {
        inner.extend(shrinker.value().children(inner[next].start));
        next += 1;
    }
    let is_node = |inner: &Range<usize>| {
        matches!(shrinker.value().tokens[inner.start], Token::Open(..) | Token::Word(_))
    };
    inner.retain(is_node);
    for inner in inner.into_iter().take(MOST_DESCENDANTS) {
        let tokens = &shrinker.value().tokens;
        let intended =
            [&tokens[..node.start], &tokens[inner.clone()], &tokens[node.end..]].concat();
        let (outer_head, inner_head) =
            (&outline.pieces[open].bytes, &outline.pieces[inner.start].bytes);
        // Either node may start with a continue byte that belongs to its place.
        for (kept, dropped) in [(0, 0), (1, 0), (0, 1)] {
            let (Some(kept), Some(own)) = (outer_head.get(..kept), inner_head.get(dropped..))
            else {
                continue;
            };
            let mut hoisted = outline.spliced(node.clone(), &outline.pieces[inner.clone()]);
            hoisted.pieces[open].bytes = [kept, own].concat();
            if shrinker.attempt_if(hoisted.render(), &|value| value.tokens == intended)? {
                return Ok(Some(hoisted));
            }
        }
    }
    Ok(None)
}

/// Replaces each node by what zeros decode to: an empty list, `None`, an enum's first variant.
pub fn clear_subtrees(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    each_group(shrinker, layout, |shrinker, outline, open| {
        let head = &outline.pieces[open].bytes;
        let is_element =
            !elements(shrinker.value(), shrinker.value().parent(open)).is_empty() && open > 0;
        let kept = &head[..head.len().min(is_element.into())];
        replace_node(shrinker, outline, open, kept)
    })
}

/// Attempts `head`, and as many zeros as it takes to end a node, in place of the node at `start`.
pub fn replace_node(
    shrinker: &mut Shrinker,
    outline: &Outline,
    start: usize,
    head: &[u8],
) -> PassResult<Option<Outline>> {
    const MOST_ZEROS: usize = 20;
    let node = shrinker.value().node(start);
    let old = shrinker.value().tokens.clone();
    let (before, after) = (&old[..node.start], &old[node.end..]);
    let is_only_change = |value: &Value| {
        let new = value.node(start);
        !new.is_empty() && value.tokens.starts_with(before) && value.tokens[new.end..] == *after
    };
    for zeros in 0..=MOST_ZEROS {
        let piece = Piece::new([head, &[0; MOST_ZEROS][..zeros]].concat());
        let replaced = outline.spliced(node.clone(), &[piece]);
        if shrinker.decode(&replaced.render())?.is_some_and(|value| is_only_change(&value)) {
            if !shrinker.attempt_if(replaced.render(), &is_only_change)? {
                break;
            }
            let rest = vec![Piece::default(); shrinker.value().node(start).len() - 1];
            return Ok(Some(replaced.spliced(start + 1..start + 1, &rest)));
        }
    }
    Ok(None)
}

/// Exchanges siblings to put the simpler first.
pub fn sort_siblings(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    each_group(shrinker, layout, |shrinker, outline, open| {
        let children = shrinker.value().children(open);
        for (index, first) in children.iter().enumerate() {
            for second in children[index + 1..].iter().take(NEIGHBOURS) {
                let order = [second.clone(), first.end..second.start, first.clone()];
                let whole = first.start..second.end;
                let mut intended = shrinker.value().tokens.clone();
                let tokens = order.clone().map(|part| &shrinker.value().tokens[part]).concat();
                intended[whole.clone()].clone_from_slice(&tokens);
                let swapped =
                    outline.spliced(whole, &order.map(|part| &outline.pieces[part]).concat());
                if intended != shrinker.value().tokens
                    && shrinker.attempt_if(swapped.render(), &|value| value.tokens == intended)?
                {
                    return Ok(Some(swapped));
                }
            }
        }
        Ok(None)
    })
}
