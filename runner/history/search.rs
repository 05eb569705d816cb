//! The order in which past commits are measured. They are numbered from the oldest.

use std::collections::VecDeque;
use std::ops::Range;

/// The newest, the oldest, and then the middle of each gap, so that any start of it is spread evenly.
pub fn coarse_to_fine(commits: usize) -> Vec<usize> {
    let Some(newest) = commits.checked_sub(1) else { return Vec::new() };
    let mut order = vec![newest, 0];
    order.dedup();
    let mut gaps = VecDeque::from([(0, newest)]);
    while let Some((from, to)) = gaps.pop_front() {
        let middle = (from + to) / 2;
        if middle > from {
            order.push(middle);
            gaps.extend([(middle, to), (from, middle)]);
        }
    }
    order
}

/// A search for the first bad commit, where the oldest is good and the newest is bad.
pub struct Bisection {
    good: usize,
    bad: usize,
    unmeasurable: Vec<usize>,
}

impl Bisection {
    pub fn new(commits: usize) -> Self {
        Self { good: 0, bad: commits - 1, unmeasurable: Vec::new() }
    }

    /// Nothing once no suspect is left that can be tried.
    pub fn next_commit(&self) -> Option<usize> {
        let open = (self.good + 1..self.bad).filter(|at| !self.unmeasurable.contains(at));
        // Commits that do not build come in stretches, so it keeps away from those too.
        let ends = [self.good, self.bad];
        let room =
            |at: &usize| ends.iter().chain(&self.unmeasurable).map(|it| it.abs_diff(*at)).min();
        open.max_by_key(room)
    }

    /// `None` if the commit could not be measured.
    pub fn record(&mut self, at: usize, is_bad: Option<bool>) {
        match is_bad {
            Some(true) => self.bad = at,
            Some(false) => self.good = at,
            None => self.unmeasurable.push(at),
        }
    }

    pub fn suspects(&self) -> Range<usize> {
        self.good + 1..self.bad + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_commit_comes_once_and_the_first_are_spread() {
        assert_eq!(coarse_to_fine(9), [8, 0, 4, 6, 2, 7, 5, 3, 1]);
        for commits in 0..40 {
            let mut order = coarse_to_fine(commits);
            order.sort_unstable();
            assert_eq!(order, Vec::from_iter(0..commits));
        }
    }

    #[test]
    fn only_commits_that_cannot_be_measured_widen_the_answer() {
        for culprit in 1..30 {
            let mut bisection = Bisection::new(30);
            while let Some(at) = bisection.next_commit() {
                bisection.record(at, (!(12..16).contains(&at)).then_some(at >= culprit));
            }
            let expected = if (12..=16).contains(&culprit) { 12..17 } else { culprit..culprit + 1 };
            assert_eq!(bisection.suspects(), expected);
        }
    }
}
