//! Decodes inputs for the subcommand, which reads `.value` and `.steps` files.

use super::context::{done, Context};
use super::files::Listing;
use super::report::Reporter;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::{Input, Meaning};
use crate::common::oracle::Reading;
use crate::common::{texts, wire};
use crate::executor::{self, Decoder};
use crate::input::steps::format::HEADER;
use crate::process::channel::Channel;

/// Tells what the target takes. Then it answers each [`Reading`] that comes.
pub fn serve(context: &Context, descriptor: i32) -> Result<i32> {
    let channel = Channel::adopt(descriptor).ok_or("the subcommand's channel is not open")?;
    let limits = context.options.limits();
    let meaning = Some(executor::meaning(HEADER, limits)?);
    context.send(Event::Decoded { input: Input { bytes: HEADER.into(), meaning } });
    let mut decoder = None;
    while let Some(request) = channel.receive(&mut || false).and_then(|it| wire::decode(&it)) {
        channel.send(&match request {
            Reading::Describe { describer, input } => wire::encode(
                &decoder
                    .get_or_insert_with(|| {
                        Decoder::new(limits, if describer == 0 { &input } else { HEADER })
                    })
                    .describe_by(describer, &input),
            ),
            Reading::Play { input } => {
                // The set-up may take a lock.
                decoder = None;
                wire::encode(
                    &Input { meaning: Some(executor::meaning(&input, limits)?), bytes: input }
                        .timeline()
                        .cloned(),
                )
            }
        });
    }
    Ok(done())
}

/// A binary that stands alone has nobody to find those bytes.
pub fn warn_of_values(context: &Context) -> Result<()> {
    let (Reporter::Log { .. }, None) = (&context.reporter, &context.options.stand_ins) else {
        return Ok(());
    };
    let files = Listing::of(&context.options.paths).files;
    let value = files.iter().find(|(_, file)| texts::has_extension(file, texts::VALUE));
    let Some((_, file)) = value else { return Ok(()) };
    if let Meaning::Typed { .. } | Meaning::Undecodable =
        executor::meaning(HEADER, context.options.limits())?
    {
        context.reporter.warn(&format!(
            "{} is read as bytes, and not as the value that it spells; `cargo fuzzpath run` reads values, and `cargo fuzzpath build --out` archives their bytes",
            file.display()
        ));
    }
    Ok(())
}
