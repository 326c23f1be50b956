//! A kept regression guards its bug.
