//! Tells from the values that cure a failure how the target reads guilty bytes, where its comparisons do not.

use super::lab::Lab;
use super::part::{Name, Part, Shape};
use super::suspect::Suspect;
use std::ops::Range;

/// The number in some bytes, if it makes as good a case as a `rival`.
fn number_in(
    lab: &mut Lab,
    bytes: &Range<usize>,
    is_big_endian: bool,
    rival: &Suspect,
) -> Option<Option<Suspect>> {
    let mut number = Suspect::new(Part::new(bytes.clone(), Shape::Binary { is_big_endian }), lab);
    number.try_each(lab, [number.part.bounds().1 >> 8])?;
    number.study(lab, false)?;
    Some((number.depth() >= rival.depth()).then_some(number))
}

/// Makes one number of guilty bytes that lie side by side and feed no comparison, as in a sum that overflows.
pub fn join_neighbours(lab: &mut Lab, guilty: &mut Vec<Suspect>, is_text: bool) -> Option<()> {
    let is_loose = |it: &Suspect| {
        let Part { bytes, name, slopes, .. } = &it.part;
        !is_text && bytes.len() == 1 && *name == Name::Bytes && slopes.is_empty()
    };
    let mut offsets =
        Vec::from_iter(guilty.iter().filter(|it| is_loose(it)).map(|it| it.part.bytes.start));
    offsets.sort_unstable();
    for run in offsets.chunk_by(|a, b| a + 1 == *b) {
        for bytes in [8, 4, 2]
            .into_iter()
            .flat_map(|width| run.windows(width))
            .map(|it| it[0]..it[0] + it.len())
        {
            let is_within = |it: &Suspect| is_loose(it) && bytes.contains(&it.part.bytes.start);
            let is_whole = guilty.iter().filter(|it| is_within(it)).count() == bytes.len();
            let Some(first) = guilty.iter().position(is_within).filter(|_| is_whole) else {
                continue;
            };
            if let Some(number) = number_in(lab, &bytes, false, &guilty[first])? {
                guilty[first] = number;
                guilty.retain(|it| !is_within(it));
            }
        }
    }
    Some(())
}

/// Turns a charted number round if its cures then fall into fewer ranges. A test for zero may come before the target
/// swaps the bytes, and so show the wrong order.
pub fn settle_order(lab: &mut Lab, suspect: &mut Suspect) -> Option<()> {
    let Part { bytes, shape: Shape::Binary { is_big_endian }, name: Name::Bytes, .. } =
        &suspect.part
    else {
        return Some(());
    };
    if bytes.len() > 1 && suspect.ends().len() > 2 {
        if let Some(mut turned) = number_in(lab, bytes, !is_big_endian, suspect)? {
            turned.chart(lab, false)?;
            if turned.ends().len() <= 2 {
                *suspect = turned;
            }
        }
    }
    Some(())
}
