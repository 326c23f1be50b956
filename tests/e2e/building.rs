//! What a build takes from cargo, and what it says when it cannot be done.
