//! Cuts from a find what its news does not need. Small inputs run fast, and a mutation is more
//! likely to land where it matters.

/// Deletes ever smaller blocks for as long as `is_as_good` agrees, which may also mend them.
pub fn trim<T: Copy, E>(
    input: &mut Vec<T>,
    budget: usize,
    mut is_as_good: impl FnMut(&mut [T]) -> Result<bool, E>,
) -> Result<(), E> {
    let mut candidate = Vec::with_capacity(input.len());
    let mut tries = 0;
    let mut size = input.len().next_power_of_two() / 2;
    while size > 0 {
        let mut end = input.len();
        // A finer pass that cannot be finished would not be worth its runs.
        if tries + end / size > budget {
            break;
        }
        while end > 0 {
            let start = end.saturating_sub(size);
            candidate.clear();
            candidate.extend_from_slice(&input[..start]);
            candidate.extend_from_slice(&input[end..]);
            tries += 1;
            if is_as_good(&mut candidate)? {
                std::mem::swap(input, &mut candidate);
            }
            end = start;
        }
        size /= 2;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn only_the_bytes_that_matter_are_left() {
        let mut rng = Rng::new(1);
        for _ in 0..200 {
            let mut input = vec![b'.'; 2 + rng.below(500)];
            let first = rng.below(input.len() - 1);
            let second = first + 1 + rng.below(input.len() - first - 1);
            (input[first], input[second]) = (b'(', b')');
            let mut tries = 0;
            let Ok(()) = trim(&mut input, 100, |candidate| {
                tries += 1;
                Ok::<_, std::convert::Infallible>(
                    candidate.contains(&b'(') && candidate.contains(&b')'),
                )
            });
            assert_eq!(input, b"()");
            assert!(tries <= 100);
        }
    }
}
