//! Makes a failing input smaller and plainer.

/// Deletes blocks and zeroes bytes for as long as `still_fails` agrees.
pub fn shrink(mut best: Vec<u8>, mut still_fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    loop {
        let before = best.clone();
        let mut size = best.len();
        while size > 0 {
            let mut at = 0;
            while at + size <= best.len() {
                let candidate = [&best[..at], &best[at + size..]].concat();
                if still_fails(&candidate) {
                    best = candidate;
                } else {
                    at += size;
                }
            }
            size /= 2;
        }
        for at in 0..best.len() {
            let old = std::mem::take(&mut best[at]);
            if old != 0 && !still_fails(&best) {
                best[at] = old;
            }
        }
        if best == before {
            return best;
        }
    }
}
