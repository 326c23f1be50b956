//! Folds the loops of a path. Nothing is lost: unfolding gives the same path back.

/// The most segments in the body of a loop, after its inner loops are folded.
const MAX_BODY: usize = 128;

/// A branch, or several segments that repeat.
#[derive(Debug, PartialEq)]
pub enum Segment {
    Branch(usize),
    Loop { times: u64, body: Vec<Segment> },
}

/// The path with each repeated sequence taken once.
pub fn fold(branches: impl IntoIterator<Item = usize>) -> Vec<Segment> {
    let mut segments = Vec::new();
    for branch in branches {
        segments.push(Segment::Branch(branch));
        while fold_end(&mut segments) {}
    }
    segments
}

/// Folds the last segments into the loop before them, or into a new one with their twins.
fn fold_end(segments: &mut Vec<Segment>) -> bool {
    for len in 1..=MAX_BODY.min(segments.len() - 1) {
        let start = segments.len() - len;
        let (before, last) = segments.split_at_mut(start);
        match before {
            [.., Segment::Loop { times, body }] if body == last => {
                *times += 1;
                segments.truncate(start);
            }
            _ if before.ends_with(last) => {
                let body = segments.split_off(start);
                segments.truncate(start - len);
                segments.push(Segment::Loop { times: 2, body });
            }
            _ => continue,
        }
        return true;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::{Segment::*, *};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn unfold(segments: &[Segment]) -> Vec<usize> {
        let branches = |segment: &Segment| match segment {
            Branch(branch) => vec![*branch],
            Loop { times, body } => unfold(body).repeat(*times as usize),
        };
        segments.iter().flat_map(branches).collect()
    }

    #[test]
    fn nested_loops_fold_into_each_other() {
        let path = [vec![0], [1, 2, 2, 2, 3].repeat(50), vec![4]].concat();
        let body = vec![Branch(1), Loop { times: 3, body: vec![Branch(2)] }, Branch(3)];
        assert_eq!(fold(path), [Branch(0), Loop { times: 50, body }, Branch(4)]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn unfolding_gives_the_path_back(path in proptest::collection::vec(0..3_usize, 0..200)) {
            prop_assert_eq!(unfold(&fold(path.clone())), path);
        }
    }
}
