//! Folds the loops of a path. Nothing is lost: unfolding gives the same path back.

/// The most steps in the body of a loop, after its inner loops are folded.
const MAX_BODY: usize = 128;

/// A branch, or several steps that repeat.
#[derive(Debug, PartialEq)]
pub enum Step {
    Branch(usize),
    Loop { times: u64, body: Vec<Step> },
}

/// The path with each repeated sequence taken once.
pub fn fold(branches: impl IntoIterator<Item = usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    for branch in branches {
        steps.push(Step::Branch(branch));
        while fold_end(&mut steps) {}
    }
    steps
}

/// Folds the last steps into the loop before them, or into a new one with their twins.
fn fold_end(steps: &mut Vec<Step>) -> bool {
    for len in 1..=MAX_BODY.min(steps.len() - 1) {
        let start = steps.len() - len;
        let (before, last) = steps.split_at_mut(start);
        match before {
            [.., Step::Loop { times, body }] if body == last => {
                *times += 1;
                steps.truncate(start);
            }
            _ if before.ends_with(last) => {
                let body = steps.split_off(start);
                steps.truncate(start - len);
                steps.push(Step::Loop { times: 2, body });
            }
            _ => continue,
        }
        return true;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::{Step::*, *};
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn unfold(steps: &[Step]) -> Vec<usize> {
        let branches = |step: &Step| match step {
            Branch(branch) => vec![*branch],
            Loop { times, body } => unfold(body).repeat(*times as usize),
        };
        steps.iter().flat_map(branches).collect()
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
