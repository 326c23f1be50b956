//! What is known about the encoding of the current value.

use super::encoding;
use super::outline::Outline;
use super::probe::{self, Effect};
use crate::shrink::numbers::Field;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{PassResult, Subject};
use crate::shrink::value::Token;

/// Where the parts of the shrinker's value lie in its bytes.
pub struct Layout {
    /// The integers and booleans, in the input's order.
    pub integers: Vec<Field>,
    /// The floats, as their bits.
    pub floats: Vec<Field>,
    /// The characters, as their code points.
    pub chars: Vec<Field>,
    /// The offsets of bytes that decide the value's shape, each with the first token it affects.
    pub choices: Vec<(usize, usize)>,
    /// The input cut along the value's tokens, if it can be.
    pub outline: Option<Outline>,
    revision: u64,
}

impl Layout {
    /// The layout of the shrinker's current input, learnt anew if `known` is out of date.
    pub fn refresh<'a>(
        known: &'a mut Option<Self>,
        shrinker: &mut Shrinker,
    ) -> PassResult<&'a Self> {
        let layout = match known.take() {
            Some(layout) if layout.revision == shrinker.revision() => layout,
            _ => Self::learn(shrinker)?,
        };
        Ok(known.insert(layout))
    }

    /// Also moves the shrinker to an encoding of its value that is easy to edit.
    fn learn(shrinker: &mut Shrinker) -> PassResult<Self> {
        if !shrinker.debug_is_partial() {
            let mut bytes = encoding::padded(shrinker)?;
            let mut effects = probe::effects(shrinker, &bytes)?;
            if shrinker.value().texts().next().is_some() {
                let packed =
                    Outline::cut(shrinker, &bytes, &effects)?.map(|outline| outline.render());
                if let Some(packed) = packed.filter(|packed| *packed != bytes) {
                    effects = probe::effects(shrinker, &packed)?;
                    bytes = packed;
                }
            }
            let mut layout = Self::read(shrinker, &mut bytes, &effects)?;
            if shrinker.restate(bytes)? {
                layout.revision = shrinker.revision();
                return Ok(layout);
            }
        }
        let mut bytes = shrinker.bytes().to_vec();
        let effects = probe::effects(shrinker, &bytes)?;
        Self::read(shrinker, &mut bytes, &effects)
    }

    /// Rewrites any integer in `bytes` that is stored modulo its range.
    fn read(shrinker: &mut Shrinker, bytes: &mut Vec<u8>, effects: &[Effect]) -> PassResult<Self> {
        let mut layout = Self {
            integers: Vec::new(),
            floats: Vec::new(),
            chars: Vec::new(),
            choices: Vec::new(),
            outline: None,
            revision: shrinker.revision(),
        };
        let same_leaf = |a: &Effect, b: &Effect| match (a, b) {
            (Effect::Leaf { token: a, .. }, Effect::Leaf { token: b, .. }) => a == b,
            _ => false,
        };
        let mut end = 0;
        for run in effects.chunk_by(same_leaf).flat_map(|run| run.chunks(16)) {
            let field = Field::plain(end, run.len(), false);
            end += run.len();
            match run[0] {
                Effect::Inert => {}
                Effect::Choice(token) => layout.choices.push((field.at, token)),
                Effect::Leaf { token, is_lowest } => match shrinker.value().tokens[token].clone() {
                    Token::Float(bits) => layout.floats.extend(float_field(bytes, end, bits)),
                    Token::Char(_) => layout.chars.push(field),
                    number => {
                        let big_endian = !is_lowest;
                        let value = probe::integer(&number).unwrap_or(0);
                        let field =
                            calibrate(shrinker, bytes, Field { big_endian, ..field }, value)?;
                        layout.integers.push(field);
                    }
                },
            }
        }
        layout.outline = Outline::cut(shrinker, bytes, effects)?;
        Ok(layout)
    }
}

/// The float that ends at `end`. Its start cannot be probed, since a NaN hides its low bytes.
fn float_field(bytes: &[u8], end: usize, bits: u64) -> Option<Field> {
    let shown = f64::from_bits(bits);
    [8, 4].into_iter().find_map(|width| {
        let field = Field::plain(end.checked_sub(width)?, width, false);
        let stored = field.read_float(bytes);
        (stored == shown || stored.is_nan() && shown.is_nan()).then_some(field)
    })
}

/// Works out the sign and the base of an integer that decodes to `value`.
///
/// One that is no simple function of its bytes is left to stand for itself.
fn calibrate(
    shrinker: &mut Shrinker,
    bytes: &mut Vec<u8>,
    plain: Field,
    value: i128,
) -> PassResult<Field> {
    let signed = Field { signed: true, ..plain };
    let with_raw = |raw: i128| {
        let mut changed = bytes.clone();
        plain.write(&mut changed, raw);
        changed
    };
    if value < 0 && signed.read(bytes) == value {
        return Ok(signed);
    }
    if plain.read(bytes) == value {
        let all_ones = decode_leaf(shrinker, &with_raw(-1))?;
        return Ok(if all_ones == Some(-1) { signed } else { plain });
    }
    // Not at 0, which `NonZero` types map elsewhere.
    let at_one = decode_leaf(shrinker, &with_raw(1))?.unwrap_or(value);
    for base in [at_one.wrapping_sub(1), 0] {
        let rewritten = with_raw(value.wrapping_sub(base));
        if shrinker.is_same_value(&rewritten)? {
            *bytes = rewritten;
            return Ok(Field { base, ..plain });
        }
    }
    Ok(plain)
}

/// The one integer in which `bytes` decodes differently from the current value.
fn decode_leaf(shrinker: &mut Shrinker, bytes: &[u8]) -> PassResult<Option<i128>> {
    let changed = shrinker.decode(bytes)?;
    let leaf = changed.and_then(|changed| probe::changed_leaf(shrinker.value(), &changed));
    Ok(leaf.and_then(|(_, token)| probe::integer(&token)))
}
