//! Values that several threads use.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that outlasts a thread's panic, which is reported where that thread is joined.
#[derive(Default)]
pub struct Shared<T>(Mutex<T>);

impl<T> Shared<T> {
    /// One that holds this.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits until no other thread uses the value.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
