//! Three arrays of odd widths, whose constants stand in no source. No edge lies between their tests.
#![no_main]
use libfuzzer_sys::fuzz_target;

const fn scrambled<const N: usize>(mut state: u8) -> [u8; N] {
    let (mut bytes, mut at) = ([0; N], 0);
    while at < N {
        state = state.wrapping_mul(77).wrapping_add(13);
        bytes[at] = state;
        at += 1;
    }
    bytes
}

const FIRST: [u8; 3] = scrambled(1);
const SECOND: [u8; 7] = scrambled(2);
const THIRD: [u8; 13] = scrambled(3);

fuzz_target!(|data: &[u8]| {
    let Some(data) = data.first_chunk::<32>() else { return };
    let first: [u8; 3] = data[1..4].try_into().unwrap();
    let second: [u8; 7] = data[22..29].try_into().unwrap();
    let third: [u8; 13] = data[6..19].try_into().unwrap();
    assert!(!(first == FIRST && second == SECOND && third == THIRD), "solved");
});
