//! One of something for each side.

use std::thread;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sides<T> {
    pub baseline: T,
    pub candidate: T,
}

impl<T> Sides<T> {
    pub fn as_ref(&self) -> Sides<&T> {
        Sides { baseline: &self.baseline, candidate: &self.candidate }
    }

    pub fn as_mut(&mut self) -> Sides<&mut T> {
        Sides { baseline: &mut self.baseline, candidate: &mut self.candidate }
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Sides<U> {
        Sides { baseline: change(self.baseline), candidate: change(self.candidate) }
    }

    pub fn zip<U>(self, other: Sides<U>) -> Sides<(T, U)> {
        Sides {
            baseline: (self.baseline, other.baseline),
            candidate: (self.candidate, other.candidate),
        }
    }

    pub fn in_order(self, candidate_first: bool) -> [T; 2] {
        let Self { baseline, candidate } = self;
        if candidate_first { [candidate, baseline] } else { [baseline, candidate] }
    }

    /// As `map`, but side by side: for work that is off the clock.
    pub fn at_once<U: Send>(self, work: impl Fn(T) -> U + Sync) -> Sides<U>
    where
        T: Send,
    {
        thread::scope(|scope| {
            let baseline = scope.spawn(|| work(self.baseline));
            let candidate = work(self.candidate);
            Sides { baseline: baseline.join().expect("the work does not panic"), candidate }
        })
    }
}

impl Sides<bool> {
    pub fn both(self) -> bool {
        self.baseline && self.candidate
    }
}

impl<T, E> Sides<Result<T, E>> {
    pub fn transpose(self) -> Result<Sides<T>, E> {
        Ok(Sides { baseline: self.baseline?, candidate: self.candidate? })
    }
}

impl<T> From<Sides<T>> for (T, T) {
    fn from(sides: Sides<T>) -> Self {
        (sides.baseline, sides.candidate)
    }
}
