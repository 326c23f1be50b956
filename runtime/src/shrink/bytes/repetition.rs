//! Shrinks a long repetition as a piece and a count. A run that needs one is slow, so there is no time to
//! treat its bytes one by one.

use super::shrink_part;
use crate::common::repeats::{fold, regular_forms, unfold, Part};
use crate::shrink::numbers::Field;
use crate::shrink::order::Alphabet;
use crate::shrink::search::descend;
use crate::shrink::subject::{PassResult, Subject};

/// The other passes are quick enough for a shorter input.
const LONG: usize = 1024;
/// An input is a repetition if it can be written in so many parts, and so many bytes.
const MOST_PARTS: usize = 9;
const MOST_WRITTEN: usize = 2048;

/// Tells whether the input is now a long repetition that no other pass can help.
pub fn shrink(subject: &mut dyn Subject) -> PassResult<bool> {
    let Some(parts) = as_repetition(subject)? else { return Ok(false) };
    let mut folded = Folded { subject, parts };
    for index in folded.repeated() {
        folded.lower(&[index], folded.parts[index].times - 1)?;
    }
    loop {
        let before = folded.parts.clone();
        for index in 0..before.len() {
            if folded.subject.bytes().len() < LONG {
                return Ok(false);
            }
            shrink_part(&mut Piece { folded: &mut folded, index })?;
        }
        folded.lower_counts()?;
        if folded.parts == before {
            return Ok(!is_measured(&before));
        }
    }
}

/// The input's parts, after it has been made regular if need be.
fn as_repetition(subject: &mut dyn Subject) -> PassResult<Option<Vec<Part>>> {
    if subject.bytes().len() < LONG {
        return Ok(None);
    }
    let parts = fold(subject.bytes());
    let written: usize = parts.iter().map(|part| part.piece.len()).sum();
    if parts.len() <= MOST_PARTS && written <= MOST_WRITTEN.min(subject.bytes().len() / 2) {
        return Ok(Some(parts));
    }
    for parts in regular_forms(subject.bytes()) {
        if subject.attempt(unfold(&parts))? {
            return Ok(Some(parts));
        }
    }
    Ok(None)
}

/// Whether some bytes outside the repetitions may be a length or a count of those.
fn is_measured(parts: &[Part]) -> bool {
    const HEADER: usize = 64;
    let whole = parts.iter().map(Part::size).sum();
    let sizes = parts.iter().filter(|it| it.times > 1).flat_map(|it| [it.size(), it.times, whole]);
    let is_size = |value: i128| sizes.clone().any(|size| size.abs_diff(value as usize) <= HEADER);
    let shapes = [(2, true), (2, false), (3, true), (3, false)];
    parts.iter().filter(|it| it.times == 1).any(|Part { piece, .. }| {
        let fields = (0..piece.len())
            .flat_map(|at| shapes.map(|(width, order)| Field::plain(at, width, order)));
        fields.filter(|it| it.range().end <= piece.len()).any(|it| is_size(it.read(piece)))
    })
}

/// A subject, and its parts.
struct Folded<'a> {
    subject: &'a mut dyn Subject,
    parts: Vec<Part>,
}

impl Folded<'_> {
    fn attempt(&mut self, parts: Vec<Part>) -> PassResult<bool> {
        let candidate = unfold(&parts);
        // Mending a checksum leaves other bytes than the parts say, which is mended again each time.
        let is_kept = self.subject.attempt(candidate)?;
        if is_kept {
            self.parts = parts;
        }
        Ok(is_kept)
    }

    fn repeated(&self) -> Vec<usize> {
        (0..self.parts.len()).filter(|&index| self.parts[index].times > 1).collect()
    }

    fn lower(&mut self, group: &[usize], by: usize) -> PassResult<bool> {
        let mut parts = self.parts.clone();
        group.iter().for_each(|&index| parts[index].times -= by);
        self.attempt(parts)
    }

    /// Brackets that open and those that close must go together.
    fn lower_counts(&mut self) -> PassResult {
        let all = self.repeated();
        let together = Some(&all[..]).filter(|all| all.len() > 1);
        for group in together.into_iter().chain(all.chunks(1)) {
            let least =
                |parts: &[Part]| group.iter().map(|&index| parts[index].times).min().unwrap_or(0);
            descend(least(&self.parts) as u128, &mut |times| {
                self.lower(group, least(&self.parts).saturating_sub(times as usize))
            })?;
        }
        Ok(())
    }
}

/// The bytes of one part.
struct Piece<'a, 'b> {
    folded: &'a mut Folded<'b>,
    index: usize,
}

impl Subject for Piece<'_, '_> {
    fn bytes(&self) -> &[u8] {
        &self.folded.parts[self.index].piece
    }

    /// A shorter piece may need more repeats, and else just as many.
    fn attempt(&mut self, piece: Vec<u8>) -> PassResult<bool> {
        let old = self.folded.parts[self.index].clone();
        if !self.alphabet().is_simpler(&piece, &old.piece) {
            return Ok(false);
        }
        let filling = old.size().saturating_sub(1).checked_div(piece.len());
        for times in
            [old.times].into_iter().chain(filling.filter(|&it| old.times > 1 && it > old.times))
        {
            let mut parts = self.folded.parts.clone();
            parts[self.index] = Part { piece: piece.clone(), times };
            if self.folded.attempt(parts)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn alphabet(&self) -> Alphabet {
        self.folded.subject.alphabet()
    }
}
