//! Nothing of the user's is lost.
