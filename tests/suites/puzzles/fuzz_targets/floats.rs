//! An exact float, a narrow range of another, and an integer of 128 bits.
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    let Some(data) = data.first_chunk::<28>() else { return };
    let exact = f64::from_le_bytes(data[..8].try_into().unwrap());
    let near = f32::from_be_bytes(data[8..12].try_into().unwrap());
    let wide = u128::from_be_bytes(data[12..].try_into().unwrap());
    if exact == 6.022_140_76e23 && near > 1234.5 && near < 1234.51 {
        assert!(wide != 3_u128.pow(80), "solved");
    }
});
