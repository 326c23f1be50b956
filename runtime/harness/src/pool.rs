//! Results that later steps use.

use crate::interface::Event;
use crate::Timeline;

/// Values that steps make, use and consume: files, tables, connections. See [`Timeline::pool`].
///
/// A stored step remembers which value it used, by the step that made it. If that value is gone,
/// the step is skipped. The pool is also a slice of its values, oldest first, for checks.
pub struct Pool<T> {
    timeline: Timeline,
    name: &'static str,
    values: Vec<T>,
    /// Each value's identity, and the number in its name.
    ids: Vec<(u64, u32)>,
    made: u32,
}

impl<T> Pool<T> {
    pub(crate) fn new(timeline: Timeline, name: &'static str) -> Self {
        Self { timeline, name, values: Vec::new(), ids: Vec::new(), made: 0 }
    }

    /// Adds a value, as a result of the current step.
    #[track_caller]
    pub fn put(&mut self, value: T) {
        self.made = self.made.wrapping_add(1);
        self.timeline.0.put(self.name, self.made, &mut self.ids);
        self.values.push(value);
    }

    /// Draws a value that the step leaves as it is. Panics if there is none.
    #[track_caller]
    pub fn read(&self) -> &T {
        &self.values[self.timeline.0.refer(self.name, &self.ids, Event::Reads, false)]
    }

    /// Draws a value that the step changes, or a handle to what it changes. Panics if there is none.
    #[track_caller]
    pub fn write(&mut self) -> &mut T {
        &mut self.values[self.timeline.0.refer(self.name, &self.ids, Event::Writes, false)]
    }

    /// Draws a value and removes it. Panics if there is none.
    #[track_caller]
    pub fn take(&mut self) -> T {
        let index = self.timeline.0.refer(self.name, &self.ids, Event::Writes, true);
        self.ids.remove(index);
        self.values.remove(index)
    }

    pub(crate) fn into_values(self) -> Vec<T> {
        self.values
    }
}

impl<T> std::ops::Deref for Pool<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values
    }
}
