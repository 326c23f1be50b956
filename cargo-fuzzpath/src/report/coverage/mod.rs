//! Coverage for the terminal, as a page, and as LCOV.

mod lcov;
mod page;
mod terminal;

pub use lcov::tracefile;
pub use page::{page, sources, STYLE};
pub use terminal::{conclude, page_written, print, print_blockers, warn_of_failures};
