//! Changes that share a commit, as one finding.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::{Line, Shift, Standing, Timeline, Trends};
use crate::model::Occasion;

pub struct Finding {
    /// Occasions: the last that is surely before it, the likeliest first one after it, and the
    /// first that is surely after it.
    pub before: usize,
    pub at: usize,
    pub after: usize,
    /// How many commits follow `before`, up to `after`, where git knows.
    pub commits: Option<usize>,
    pub link: Option<String>,
    /// How the driver, OS and compiler changed with it.
    pub environment: Vec<String>,
    pub is_drift: bool,
    pub is_open: bool,
    /// Lines and their shifts, the worst first.
    members: Vec<(usize, usize)>,
}

impl Finding {
    pub fn members<'a>(&self, trends: &'a Trends) -> impl Iterator<Item = (&'a Line, &'a Shift)> {
        self.members.iter().map(|&(line, at)| (&trends.lines[line], &trends.lines[line].shifts[at]))
    }
}

pub fn group(lines: &[Line], timeline: &Timeline) -> Vec<Finding> {
    let name =
        |line: usize, point: usize| timeline.occasions[lines[line].points[point].occasion].name();
    let shift = |&(line, at): &(usize, usize)| &lines[line].shifts[at];
    let all = || {
        (0..lines.len()).flat_map(|line| (0..lines[line].shifts.len()).map(move |at| (line, at)))
    };

    // Noise moves a step by a commit or two. So each joins, of the commits that it could be at,
    // the one that most steps name.
    let mut votes = HashMap::<&str, usize>::new();
    for member in all().filter(|member| !shift(member).is_drift) {
        *votes.entry(name(member.0, shift(&member).step.at)).or_default() += 1;
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for member @ (line, _) in all() {
        let Shift { step, is_drift, .. } = shift(&member);
        let [first, last] = step.span;
        let key = if *is_drift {
            (Some(name(line, first)), name(line, last))
        } else {
            let possible = (first..=last).map(|point| name(line, point));
            (None, possible.max_by_key(|name| (votes.get(name), *name)).unwrap_or_default())
        };
        groups.entry(key).or_default().push(member);
    }

    let finding = |((_, commit), mut members): ((_, &str), Vec<(usize, usize)>)| {
        let size = |member: &(usize, usize)| shift(member).step.ratio.ln().abs();
        let is_open = |member: &(usize, usize)| shift(member).standing == Standing::Open;
        members.sort_by(|a, b| is_open(b).cmp(&is_open(a)).then(size(b).total_cmp(&size(a))));
        let width =
            |member: &&(usize, usize)| shift(member).step.span[1] - shift(member).step.span[0];
        let surest = members.iter().min_by_key(width).unwrap_or(&members[0]);
        let (line, [first, last]) = (surest.0, shift(surest).step.span);
        let at = (first..=last).find(|&point| name(line, point) == commit).unwrap_or(last);
        let [before, at, after] = [first - 1, at, last].map(|point| lines[line].points[point]);
        let ends = [before, after].map(|point| &timeline.occasions[point.occasion]);
        Finding {
            before: before.occasion,
            at: at.occasion,
            after: after.occasion,
            commits: timeline
                .rank(&after)
                .zip(timeline.rank(&before))
                .and_then(|(to, from)| to.checked_sub(from)),
            link: timeline.mainline.link(ends[0].name(), ends[1].name()),
            environment: environment(ends[0], ends[1]),
            is_drift: shift(surest).is_drift,
            is_open: is_open(&members[0]),
            members,
        }
    };
    let mut findings: Vec<_> = groups.into_iter().map(finding).collect();
    findings.sort_by_key(|finding| {
        let occasion = &timeline.occasions[finding.at];
        let time = occasion.committed_at.or(occasion.started_at).map(|time| time as i64);
        Reverse((finding.is_open, time, timeline.place(finding.at), finding.at))
    });
    findings
}

fn environment(before: &Occasion, after: &Occasion) -> Vec<String> {
    let sentence = |(what, from, to)| format!("The {what} changed from {from} to {to}.");
    after.changes_since(before).map(sentence).collect()
}
