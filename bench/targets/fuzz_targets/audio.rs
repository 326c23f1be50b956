//! symphonia: FLAC, whose frames reach the decoder only with the right checksum.
#![no_main]
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use std::io::Cursor;
use symphonia_bundle_flac::{FlacDecoder, FlacReader};
use symphonia_core::codecs::audio::AudioDecoder;
use symphonia_core::formats::FormatReader;
use symphonia_core::io::MediaSourceStream;

const FRAMES: usize = 4;

fn play(data: &[u8]) -> Option<()> {
    let source = MediaSourceStream::new(Box::new(Cursor::new(data)), Default::default());
    let mut reader = FlacReader::try_new(source, Default::default()).ok()?;
    let codec = reader.tracks().first()?.codec_params.as_ref()?.audio()?;
    let mut decoder = FlacDecoder::try_new(codec, &Default::default()).ok()?;
    for _ in 0..FRAMES {
        black_box(decoder.decode(&reader.next_packet().ok()??).is_ok());
    }
    Some(())
}

fuzz_target!(|data: &[u8]| {
    black_box(play(data));
});
