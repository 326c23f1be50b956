//! A stock of jars, with planted faults.

mod trouble;

/// Tests set a variable in place of an edit, which would cost a build.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some()
}

pub fn is_fixed() -> bool {
    is_set("PANTRY_IS_FIXED")
}

/// The jars that are left after some orders, one a byte.
#[inline(never)]
pub fn parse(orders: &[u8]) -> u32 {
    trouble::make(orders);
    let mut jars = 0_u32;
    for order in orders {
        match order {
            b'+' => {
                jars += 1;
            }
            b'*' => {
                jars = jars.saturating_mul(2);
            }
            b'0' => {
                jars = 0;
            }
            b'-' => {
                assert!(jars > 0 || is_fixed(), "no jar is left");
                jars = jars.saturating_sub(1);
            }
            b'!' => {
                assert!(jars == 0 || is_fixed(), "a jar broke");
            }
            _ => {}
        }
    }
    jars
}
