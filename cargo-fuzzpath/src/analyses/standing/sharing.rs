//! When the failures of two targets are one.

use crate::common::failure::{Failure, Identity, CALLED_FROM};
use crate::project::Target;

/// Whether they are. Each target is another caller of the code that fails, which does not count here.
pub fn is_shared(one: (Target, &Failure), other: (Target, &Failure)) -> bool {
    one.0.project.folder == other.0.project.folder
        && (one.1.is_same_as(other.1)
            || one.0.name != other.0.name && within_crate(one).is_same_as(&within_crate(other)))
}

fn within_crate((target, failure): (Target, &Failure)) -> Identity {
    let own = failure.frames.iter().filter(|frame| target.lies_beside(&frame.file));
    let own = Vec::from_iter(own.filter_map(|frame| frame.function.split("::{").next()));
    let cut = |place: &String| {
        let parts = place.split(CALLED_FROM).take_while(|part| !own.contains(part));
        Vec::from_iter(parts).join(CALLED_FROM)
    };
    Identity { places: failure.identity.places.iter().map(cut).collect(), ..failure.identity }
}
