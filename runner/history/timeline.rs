//! Which occasions are on the main trend, and in what order.

use std::collections::BTreeMap;

use crate::baseline::Mainline;
use crate::model::{Occasion, Point};

pub struct Timeline<'a> {
    pub occasions: &'a [Occasion],
    pub mainline: &'a Mainline,
    /// Each occasion's commit's rank on the main line.
    ranks: Vec<Option<usize>>,
    /// Each run's place on the main trend. Imported occasions have none.
    places: Vec<Option<usize>>,
}

impl<'a> Timeline<'a> {
    pub fn new(occasions: &'a [Occasion], mainline: &'a Mainline) -> Self {
        let rank = |occasion: &Occasion| mainline.rank(&occasion.commit.as_ref()?.hash);
        let ranks: Vec<_> = occasions.iter().map(rank).collect();
        let runs = (0..occasions.len()).filter(|&at| occasions[at].run.is_some());
        let mut runs: Vec<_> = runs.filter(|&at| !occasions[at].dirty).collect();

        let commits: Vec<_> = runs.iter().filter_map(|&at| occasions[at].commit.as_ref()).collect();
        let is_this_repository = runs.iter().any(|&at| ranks[at].is_some())
            || commits.last().is_some_and(|commit| mainline.knows(&commit.hash));
        // Where git cannot say, a run goes by the branch and the time that it recorded.
        let branch = match is_this_repository {
            true => mainline.is_shallow.then_some(mainline.branch.as_deref()),
            false => {
                Some(likeliest_branch(commits.iter().map(|it| it.branch.as_deref()), mainline))
            }
        };
        runs.retain(|&at| match &occasions[at].commit {
            Some(commit) => ranks[at].is_some() || branch == Some(commit.branch.as_deref()),
            None => commits.is_empty(),
        });
        let seconds = |time: Option<f64>| time.map(|time| time as i64);
        runs.sort_by_key(|&at| {
            (ranks[at], seconds(occasions[at].committed_at), seconds(occasions[at].started_at))
        });
        let mut places = vec![None; occasions.len()];
        runs.into_iter().enumerate().for_each(|(place, at)| places[at] = Some(place));
        Self { occasions, mainline, ranks, places }
    }

    /// Nothing for a run that is off the main trend.
    pub fn place(&self, occasion: usize) -> Option<usize> {
        self.places[occasion]
    }

    pub fn rank(&self, point: &Point) -> Option<usize> {
        self.ranks[point.occasion]
    }

    /// Leaves one series' points that are on the main trend, oldest first.
    pub fn arrange(&self, points: &mut Vec<Point>) {
        let occasion = |point: &Point| &self.occasions[point.occasion];
        if points.first().is_some_and(|point| occasion(point).run.is_some()) {
            points.retain(|point| self.place(point.occasion).is_some());
            return points.sort_by_key(|point| self.place(point.occasion));
        }
        // An imported series goes by its commits if they are this repository's, else by when it
        // was measured, else by its files' order.
        points.retain(|point| !occasion(point).dirty);
        if points.iter().all(|point| occasion(point).started_at.is_some()) {
            points.sort_by_key(|point| occasion(point).started_at.map(|time| time as i64));
        }
        let ranked = points.iter().filter(|point| self.rank(point).is_some()).count();
        if 2 * ranked > points.len() && !self.mainline.is_shallow {
            points.retain(|point| self.rank(point).is_some());
            points.sort_by_key(|point| self.rank(point));
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let runs = (0..self.occasions.len()).filter(|&at| self.occasions[at].run.is_some());
        let (on, off): (Vec<_>, Vec<_>) = runs.partition(|&at| self.places[at].is_some());
        let dirty = off.iter().filter(|&&at| self.occasions[at].dirty).count();
        let is_guessed =
            |at: &&usize| self.ranks[**at].is_none() && self.occasions[**at].commit.is_some();
        let branch = self.mainline.branch.as_deref().unwrap_or("the main branch");
        let counts = [
            (dirty, "Runs left out for uncommitted changes".into()),
            (off.len() - dirty, format!("Runs left out for not being on {branch} (see --branch)")),
            (
                on.iter().filter(is_guessed).count(),
                "Runs ordered by time, for want of a whole clone of their repository here".into(),
            ),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, what): (_, String)| format!("{what}: {count}.")).collect()
    }
}

/// The one that was asked for or has a usual name, else the commonest. None is a detached head.
fn likeliest_branch<'a>(
    recorded: impl Iterator<Item = Option<&'a str>>,
    mainline: &Mainline,
) -> Option<&'a str> {
    let mut counts = BTreeMap::new();
    recorded.for_each(|branch| *counts.entry(branch).or_insert(0) += 1);
    let claim = |&(branch, count): &(Option<&str>, usize)| {
        let is_usual = branch.is_some_and(|name| Mainline::USUAL_NAMES.contains(&name));
        (branch.is_some() && branch == mainline.branch.as_deref(), is_usual, count)
    };
    counts.into_iter().max_by_key(claim)?.0
}
