//! Passes for strings, characters and floats.

use super::layout::Layout;
use super::outline::Outline;
use crate::base::sorted::sort_by_key;
use crate::shrink::bytes;
use crate::shrink::numbers::{set, Field};
use crate::shrink::order::{decimals, Alphabet};
use crate::shrink::search::{bisect, descend};
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{PassResult, Subject};

/// One text that stands at one or more places in the value.
struct TextAt<'a, 'oracle> {
    shrinker: &'a mut Shrinker<'oracle>,
    outline: &'a mut Outline,
    places: &'a [usize],
}

impl Subject for TextAt<'_, '_> {
    fn bytes(&self) -> &[u8] {
        self.outline.pieces[self.places[0]].text.as_deref().unwrap_or_default()
    }

    fn attempt(&mut self, text: Vec<u8>) -> PassResult<bool> {
        if !Alphabet::Text.is_simpler(&text, self.bytes()) || std::str::from_utf8(&text).is_err() {
            return Ok(false);
        }
        let mut edited = self.outline.clone();
        for &place in self.places {
            edited.pieces[place].text = Some(text.clone());
        }
        let kept = edited.attempt(self.shrinker)?;
        if kept {
            *self.outline = edited;
        }
        Ok(kept)
    }

    fn alphabet(&self) -> Alphabet {
        Alphabet::Text
    }
}

/// Shrinks each string as if it were the whole input.
pub fn shrink_texts(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    each_text(shrinker, layout, |places| places.chunks(1).collect())
}

/// Shrinks each set of equal strings as one.
pub fn shrink_equal_texts(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    each_text(shrinker, layout, |places| places.get(1).map(|_| places).into_iter().collect())
}

/// `groups` says which of the places that hold one text are to change together.
fn each_text(
    shrinker: &mut Shrinker,
    layout: &Layout,
    groups: fn(&[usize]) -> Vec<&[usize]>,
) -> PassResult {
    let Some(original) = &layout.outline else {
        return Ok(());
    };
    let text = |place: usize| &original.pieces[place].text;
    let mut places: Vec<usize> = (0..original.pieces.len()).collect();
    places.retain(|&place| text(place).is_some());
    sort_by_key(&mut places, |&place| text(place));
    let outline = &mut original.clone();
    for places in places.chunk_by(|&a, &b| text(a) == text(b)).flat_map(groups) {
        bytes::shrink_part(&mut TextAt { shrinker, outline, places })?;
    }
    Ok(())
}

/// Moves each string's contents into the next string.
pub fn join_texts(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    let Some(mut outline) = layout.outline.clone() else {
        return Ok(());
    };
    let mut places: Vec<usize> = (0..outline.pieces.len()).collect();
    places.retain(|&place| outline.pieces[place].text.is_some());
    for pair in places.windows(2) {
        let mut joined = outline.clone();
        let moved = joined.pieces[pair[0]].text.replace(Vec::new()).unwrap_or_default();
        joined.pieces[pair[1]].text.get_or_insert_default().splice(0..0, moved);
        if joined.attempt(shrinker)? {
            outline = joined;
        }
    }
    Ok(())
}

/// Makes each float rounder and nearer to zero, and each character plainer.
pub fn lower_floats_and_chars(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    for &field in &layout.floats {
        lower_float(shrinker, field)?;
    }
    for &field in &layout.chars {
        let mut equals = layout.chars.clone();
        equals.retain(|other| other.read(shrinker.bytes()) == field.read(shrinker.bytes()));
        lower_chars(shrinker, &equals)?;
        lower_chars(shrinker, &[field])?;
    }
    Ok(())
}

fn lower_chars(shrinker: &mut Shrinker, fields: &[Field]) -> PassResult {
    const CODE_POINTS: i128 = char::MAX as i128 + 1;
    let code = fields[0].read(shrinker.bytes()) % CODE_POINTS;
    let mut put = |code: u128| {
        let changes: Vec<_> = fields.iter().map(|&field| (field, code as i128)).collect();
        set(shrinker, &changes)
    };
    for rank in 0..0x80 {
        if put(Alphabet::Text.byte(rank).into())? {
            return Ok(());
        }
    }
    descend(code as u128, &mut put).map(drop)
}

fn lower_float(shrinker: &mut Shrinker, field: Field) -> PassResult {
    const MOST_DECIMALS: u32 = 17;
    let read = |shrinker: &Shrinker| field.read_float(shrinker.bytes());
    let put = |shrinker: &mut Shrinker, float: f64| match field.width {
        4 => set(shrinker, &[(field, (float as f32).to_bits().into())]),
        _ => set(shrinker, &[(field, float.to_bits().into())]),
    };
    let greatest = if field.width == 4 { f32::MAX.into() } else { f64::MAX };
    for simple in [0.0, 1.0, 2.0, greatest, 0.1, 0.5, f64::INFINITY, read(shrinker).abs()] {
        put(shrinker, simple)?;
        put(shrinker, -simple)?;
    }
    let float = read(shrinker);
    if !float.is_finite() {
        return Ok(());
    }
    for places in 0..=decimals(float).min(MOST_DECIMALS) {
        let scale = 10_f64.powi(places as i32);
        let scaled = float.abs() * scale;
        let rounded = [scaled.floor(), scaled.ceil()].map(|whole| (whole / scale).copysign(float));
        if places == decimals(float) || put(shrinker, rounded[0])? || put(shrinker, rounded[1])? {
            // The bits of positive floats are in the floats' order, however large they are.
            let start = (read(shrinker).abs() * scale).round().to_bits();
            let mut lower =
                |bits| put(shrinker, (f64::from_bits(bits as u64).ceil() / scale).copysign(float));
            let mut known = f64::from_bits(start);
            let (good, bad) = (start.into(), 0.5_f64.to_bits().into());
            bisect(good, bad, &mut |bits| {
                let whole = f64::from_bits(bits as u64).ceil();
                let is_same = whole == known || field.width == 4 && whole as f32 == known as f32;
                let is_good = is_same || lower(bits)?;
                known = if is_good { whole } else { known };
                Ok(is_good)
            })?;
            break;
        }
    }
    Ok(())
}
