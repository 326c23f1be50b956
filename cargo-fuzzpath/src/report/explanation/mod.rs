//! An explanation for the terminal, and as a page.

mod chart;
mod listing;
mod page;
mod story;
mod terminal;

pub use page::page;
pub use terminal::{lead, page_written, print, started};
