//! Systems with a planted fault each. The benchmark's peer tests these same files.

pub mod cache;
pub mod merge_tree;
pub mod pager;
pub mod sqlite;
