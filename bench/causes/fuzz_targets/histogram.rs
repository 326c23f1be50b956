//! histogram 0.6.9
#![no_main]
use libfuzzer_sys::{arbitrary, fuzz_target};

#[derive(Debug, arbitrary::Arbitrary)]
struct Samples {
    precision: u8,
    max_value: u16,
    values: Vec<u16>,
}

fuzz_target!(|samples: Samples| {
    let settings = histogram::Histogram::configure().precision((samples.precision % 4).into());
    let Some(mut histogram) = settings.max_value(samples.max_value.into()).build() else { return };
    samples.values.into_iter().for_each(|value| _ = histogram.increment(value.into()));
});
