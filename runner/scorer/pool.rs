//! Memory that calls reuse, one at a time each.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// It grows to the number of calls at once. Waiting for an item instead could deadlock a caller
/// whose rayon thread has stolen another call.
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// An item that `work` panics on is dropped.
    pub fn lend<R>(&self, make: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let spare = self.spares().pop();
        let mut item = spare.unwrap_or_else(make);
        let result = work(&mut item);
        self.spares().push(item);
        result
    }

    fn spares(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
