//! Passes that make the input shorter without knowing what it means.

use super::sites;
use crate::shrink::search::{bisect, stretch};
use crate::shrink::subject::{spliced, PassResult, Subject};

/// The longest span that counts as short.
const SHORT_SPAN: usize = 8;

/// Keeps the shortest prefix. It searches upwards, since a failing run can be the slow kind.
pub fn truncate(subject: &mut dyn Subject) -> PassResult {
    let whole = subject.bytes().to_vec();
    let mut keep = |length: u128| subject.attempt(whole[..length as usize].to_vec());
    let (mut too_short, mut length) = (0, 0);
    while length < whole.len() as u128 && !keep(length)? {
        too_short = length;
        length = (length * 2).max(1);
    }
    bisect(length.min(whole.len() as u128), too_short, &mut keep)?;
    Ok(())
}

/// Deletes halves, then quarters, and so on down to single bytes.
pub fn delete_blocks(subject: &mut dyn Subject) -> PassResult {
    /// A multiple of most elements' sizes, so that what follows a block stays aligned.
    const ALIGNED: usize = 360;
    let mut size = subject.bytes().len();
    while size > 1 {
        size = size.min(subject.bytes().len()).div_ceil(2).max(1);
        if size > ALIGNED {
            size -= size % ALIGNED;
        }
        let mut end = subject.bytes().len();
        let mut refused = None;
        while end > 0 {
            let block = end.saturating_sub(size)..end;
            end = block.start;
            // Of equal blocks side by side, it makes no difference which one goes.
            let bytes = subject.bytes();
            let repeats =
                refused.is_some_and(|next| bytes[next..].starts_with(&bytes[block.clone()]));
            refused = (repeats || !subject.delete(block)?).then_some(end);
        }
    }
    Ok(())
}

/// Deletes a few bytes at every offset, and as many more such spans as will go.
pub fn delete_short_spans(subject: &mut dyn Subject) -> PassResult {
    for at in sites(subject.bytes()).into_iter().rev() {
        for size in 1..=SHORT_SPAN {
            let before = subject.bytes().to_vec();
            stretch(before.len().saturating_sub(at) / size, &mut |count| {
                subject.attempt(spliced(&before, at..at + count * size, &[]))
            })?;
        }
    }
    Ok(())
}

/// Deletes every longer span, shortest first.
pub fn delete_long_spans(subject: &mut dyn Subject) -> PassResult {
    let mut size = SHORT_SPAN + 1;
    while size < subject.bytes().len() {
        for at in sites(subject.bytes()).into_iter().rev() {
            subject.delete(at..at + size)?;
        }
        size += 1;
    }
    Ok(())
}

/// Deletes two bytes that are apart, such as a pair of quotes.
pub fn delete_two_bytes(subject: &mut dyn Subject) -> PassResult {
    let mut gap = 2;
    while gap < subject.bytes().len() {
        for at in sites(subject.bytes()).into_iter().rev() {
            if at + gap < subject.bytes().len() {
                let between = subject.bytes()[at + 1..at + gap].to_vec();
                subject.replace(at..at + gap + 1, &between)?;
            }
        }
        gap += 1;
    }
    Ok(())
}

/// Puts one byte in place of a few.
pub fn merge_neighbours(subject: &mut dyn Subject) -> PassResult {
    let plainest = subject.alphabet().byte(0);
    for size in 2..=4 {
        for at in sites(subject.bytes()).into_iter().rev() {
            let Some(span) = subject.bytes().get(at..at + size) else {
                continue;
            };
            let sum = span.iter().fold(0_u8, |sum, &byte| sum.wrapping_add(byte));
            for byte in [plainest, sum, b'a', b' ', b'\n', u8::MAX] {
                if subject.replace(at..at + size, &[byte])? {
                    break;
                }
            }
        }
    }
    Ok(())
}

/// Replaces halves, then quarters and so on by one byte that leaves a simple checksum as it was.
pub fn fold_blocks(subject: &mut dyn Subject) -> PassResult {
    let folds: [fn(u8, u8) -> u8; 2] = [u8::wrapping_add, |a, b| a ^ b];
    let mut size = subject.bytes().len() / 2;
    while size > 1 {
        for start in (0..subject.bytes().len() / size).rev().map(|index| index * size) {
            for fold in folds {
                let folded = subject.bytes()[start..start + size].iter().copied().fold(0, fold);
                if subject.replace(start..start + size, &[folded])? {
                    break;
                }
            }
        }
        size /= 2;
    }
    Ok(())
}
