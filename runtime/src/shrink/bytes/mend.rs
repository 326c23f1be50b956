//! Passes that delete bytes and correct the lengths, offsets and counts that refer to them.

use super::sites;
use crate::base::sorted::sort_by_key;
use crate::shrink::numbers::Field;
use crate::shrink::search::stretch;
use crate::shrink::subject::{PassResult, Subject};
use std::ops::Range;

/// The longest fixed-size record that is looked for.
const LONGEST_RECORD: usize = 24;

/// How far from the end of a length field the bytes that it counts may start.
const HEADER_SLACK: usize = 8;

/// Integers that are small enough to be a length, an offset or a count, with their values.
///
/// A wide one is listed only if its value needs two bytes or more; otherwise its low byte serves.
fn measures(bytes: &[u8]) -> Vec<(Field, usize)> {
    let mut measures = Vec::new();
    let is_in_run = |at: usize| at >= 3 && bytes.get(at - 3..at + 2) == Some(&[bytes[at]; 5]);
    for at in sites(bytes).into_iter().filter(|&at| !is_in_run(at)) {
        for (width, big_endian) in [(3, true), (3, false), (2, true), (2, false), (1, true)] {
            let field = Field::plain(at, width, big_endian);
            if field.range().end <= bytes.len() {
                let value = field.read(bytes) as usize;
                if value >> (8 * (width - 1)) > 0 && value <= bytes.len() + HEADER_SLACK {
                    measures.push((field, value));
                }
            }
        }
    }
    measures
}

/// `bytes` without `span`, and with each of `fields` lower by `amount`.
fn mended(bytes: &[u8], span: Range<usize>, fields: &[Field], amount: usize) -> Vec<u8> {
    let mut candidate = bytes.to_vec();
    for field in fields {
        field.write(&mut candidate, field.read(bytes) - amount as i128);
    }
    candidate.drain(span);
    candidate
}

/// Deletes bytes, and lowers the lengths and offsets that span them by as much.
pub fn shorten_counted(subject: &mut dyn Subject) -> PassResult {
    let mut from = 0;
    while let Some(at) = shorten_once(subject, from)? {
        from = at;
    }
    Ok(())
}

/// Stops at the first success, since that moves every field. Returns where it was.
fn shorten_once(subject: &mut dyn Subject, from: usize) -> PassResult<Option<usize>> {
    let before = subject.bytes().to_vec();
    let measures = measures(&before);
    for at in sites(&before).into_iter().filter(|&at| at >= from) {
        for fields in spanning(&measures, at) {
            let least = fields.iter().map(|field| field.read(&before) as usize).min();
            let limit = least.unwrap_or(0).min(before.len() - at);
            let deleted = stretch(limit, &mut |count| {
                subject.attempt(mended(&before, at..at + count, &fields, count))
            })?;
            if deleted > 0 {
                return Ok(Some(at));
            }
        }
    }
    Ok(None)
}

/// The sets of fields that may have to shrink if the byte at `at` goes.
fn spanning(measures: &[(Field, usize)], at: usize) -> Vec<Vec<Field>> {
    const MOST_FIELDS: usize = 6;
    let (mut lengths, mut offsets) = (Vec::new(), Vec::new());
    for &(field, value) in measures {
        let end = field.range().end;
        if (end..end + value + HEADER_SLACK).contains(&at) {
            lengths.push((field, at < end + value));
        }
        if value > at && !field.range().contains(&at) && offsets.len() < MOST_FIELDS {
            offsets.push(field);
        }
    }
    // Those that surely reach `at` are the likelier, and among them the nearer.
    sort_by_key(&mut lengths, |&(_, reaches)| reaches);
    let lengths: Vec<_> = lengths.iter().rev().take(MOST_FIELDS).map(|&(field, _)| field).collect();
    let mut sets: Vec<_> = lengths.iter().chain(&offsets).map(|&field| vec![field]).collect();
    for (inner, &first) in lengths.iter().enumerate().take(3) {
        sets.extend(lengths[inner + 1..].iter().map(|&second| vec![first, second]));
    }
    sets.extend((3..=lengths.len()).map(|count| lengths[..count].to_vec()));
    sets.push(offsets);
    sets
}

/// Deletes records, and lowers their count, or a length, or a count and the lengths around it.
pub fn delete_counted_records(subject: &mut dyn Subject) -> PassResult {
    while delete_records_once(subject)? {}
    Ok(())
}

fn delete_records_once(subject: &mut dyn Subject) -> PassResult<bool> {
    let before = subject.bytes().to_vec();
    let measures = measures(&before);
    for &(counter, value) in &measures {
        for span in records(&before, &measures, counter, value) {
            let (count, size) = (vec![counter], span.len());
            let mut repairs = vec![(count.clone(), Vec::new())];
            repairs.extend((size > 1 && value >= size).then(|| (Vec::new(), count.clone())));
            let outer = enclosing(&measures, counter, &span);
            repairs.extend(outer.into_iter().map(|lengths| (count.clone(), lengths)));
            for (counts, lengths) in repairs {
                let limit = value.min((before.len() - span.start) / size);
                let deleted = stretch(limit, &mut |records| {
                    let counted = mended(&before, 0..0, &counts, records);
                    let spans = span.start..span.start + records * size;
                    subject.attempt(mended(&counted, spans, &lengths, records * size))
                })?;
                if deleted > 0 {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}

/// The sets of lengths before `counter` that may cover `span`: the nearest few, alone or together.
fn enclosing(measures: &[(Field, usize)], counter: Field, span: &Range<usize>) -> Vec<Vec<Field>> {
    let covers = |&&(field, value): &&(Field, usize)| {
        let end = field.range().end;
        end <= counter.at && value > span.len() && end + value + HEADER_SLACK >= span.end
    };
    let lengths = measures.iter().rev().filter(covers).take(2);
    let lengths: Vec<Field> = lengths.map(|&(field, _)| field).collect();
    let mut sets: Vec<_> = lengths.iter().map(|&field| vec![field]).collect();
    sets.extend((lengths.len() > 1).then_some(lengths));
    sets
}

/// Spans that may be one of the `count` records that follow `counter`.
fn records(
    bytes: &[u8],
    measures: &[(Field, usize)],
    counter: Field,
    count: usize,
) -> Vec<Range<usize>> {
    let start = counter.range().end;
    // The counter may be the low byte of a wider little-endian integer.
    let zeros = bytes[start..].iter().take_while(|&&byte| byte == 0).count();
    let mut spans = Vec::new();
    for padding in [0, 1, 3].into_iter().filter(|&padding| padding <= zeros) {
        for size in 1..=LONGEST_RECORD {
            let starts = (0..count.min(8)).map(|index| start + padding + index * size);
            spans.extend(starts.map(|at| at..at + size));
        }
    }
    // Records that carry their own length, perhaps after a tag.
    for &(length, value) in measures.iter().filter(|(length, _)| length.at >= start) {
        for (tag, padding) in [(0, 0), (1, 0), (1, 1), (2, 0)] {
            if length.at >= start + tag {
                spans.push(length.at - tag..length.range().end + padding + value);
            }
        }
    }
    // Records that earlier passes have emptied.
    for at in (start + 1..bytes.len()).filter(|&at| bytes[at] == 0 && bytes[at - 1] != 0) {
        let zeros = bytes[at..].iter().take(HEADER_SLACK).take_while(|&&byte| byte == 0);
        spans.extend((1..=zeros.count()).map(|size| at..at + size));
    }
    spans.retain(|span| span.end <= bytes.len());
    spans
}

/// Points an offset at a count of one, written just before a record that has zeros before it.
///
/// A fuzzer often finds a table whose count overlaps other fields, and then cannot be lowered.
pub fn repoint_offsets(subject: &mut dyn Subject) -> PassResult {
    const GAP: usize = 8;
    let before = subject.bytes().to_vec();
    let measures = measures(&before);
    let follows_gap =
        |&at: &usize| at >= GAP && before[at] != 0 && before[at - GAP..at] == [0; GAP];
    for record in sites(&before).into_iter().filter(follows_gap) {
        let mut shorter = before.clone();
        shorter.remove(record - GAP);
        for &(low, _) in measures.iter().filter(|(low, _)| low.width == 1 && low.at < record - GAP)
        {
            for count in record - GAP / 2 - 1..record - 1 {
                let little = (Field::plain(low.at, 2, false), count);
                let big = (Field::plain(low.at.saturating_sub(1), 2, true), count - 1);
                for (offset, table) in [little, big] {
                    let mut candidate = shorter.clone();
                    candidate[count] = 1;
                    offset.write(&mut candidate, table as i128);
                    if subject.attempt(candidate)? {
                        return Ok(());
                    }
                }
            }
        }
    }
    Ok(())
}
