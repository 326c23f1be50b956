#![no_main]

use libfuzzer_sys::arbitrary::{Arbitrary, Result, Unstructured};
use libfuzzer_sys::{fuzz_target, Corpus};

#[derive(Debug)]
struct Jar {
    grams: u8,
    is_sealed: bool,
}

impl Arbitrary<'_> for Jar {
    fn arbitrary(bytes: &mut Unstructured) -> Result<Self> {
        if pantry::is_set("PANTRY_HAS_NEW_FIELD") {
            let _colour: u8 = bytes.arbitrary()?;
        }
        Ok(Self { grams: bytes.arbitrary()?, is_sealed: bytes.arbitrary()? })
    }
}

fuzz_target!(|jar: Jar| -> Corpus {
    assert!(jar.grams < 200 || !jar.is_sealed || pantry::is_fixed(), "the lid gave way");
    if jar.grams == 0 {
        Corpus::Reject
    } else {
        Corpus::Keep
    }
});
