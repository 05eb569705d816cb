//! Decides, round by round, which series of a comparison to measure again and what became of each.
//!
//! A round is one fresh pair of processes, and gives each of its series one log ratio. Screening
//! clears most series in a few rounds. The rest are suspects, which share one risk of a false
//! alarm and must prove themselves on fresh rounds. See `docs/comparison-method.md`.

mod bet;
mod claim;
mod inquiry;
mod sample;
mod track;

use inquiry::{Inquiry, Stage};
use track::Track;

use crate::model::Change;

/// The chance that a comparison has any false regression; and again, any false improvement.
const RISK: f64 = 0.01;
/// The suspects of one look get at least this share of the risk that is left.
const LEAST_SHARE: f64 = 0.15;

/// How one series is to be judged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    /// 1, or an accepted slow-down: only what exceeds it by the threshold blocks.
    pub accepted_ratio: f64,
    /// It runs on the CPU, and a second code layout is available.
    pub layout_sensitive: bool,
}

/// What one fresh pair of processes is to measure.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// Indices of subjects, ascending.
    pub series: Vec<usize>,
    pub second_layout: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// Regressed, improved, unchanged or inconclusive.
    pub outcome: Change,
    /// It regressed, but by no more than was accepted.
    pub within_acceptance: bool,
    /// The candidate's time over the baseline's.
    pub ratio: Option<f64>,
    /// The ratio's 95% interval.
    pub interval: Option<[f64; 2]>,
    pub rounds: usize,
    /// The standard deviation of one round's log ratio, outliers aside.
    pub noise: Option<f64>,
    /// The smallest slow-down, as a fraction, that would probably have shown.
    pub detectable: Option<f64>,
    /// Why it is inconclusive, or why a change that was seen does not count.
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Trial {
    tracks: Vec<Track>,
    round: Option<Round>,
    /// The series that may still want a round.
    open: Vec<usize>,
    /// What no suspect has been given yet: for claims that block, and for the others.
    risk_left: [f64; 2],
}

impl Trial {
    pub fn new(subjects: Vec<Subject>) -> Self {
        let open = (0..subjects.len()).collect();
        let tracks = subjects.into_iter().map(Track::new).collect();
        let mut trial = Self { tracks, round: None, open, risk_left: [RISK; 2] };
        trial.round = trial.plan(false);
        trial
    }

    /// The same until [`Self::end_round`]; `None` once every series is settled.
    pub fn next_round(&self) -> Option<Round> {
        self.round.clone()
    }

    /// Candidate over baseline, in the current round. What is not finite counts as no reading.
    pub fn record(&mut self, series: usize, log_ratio: f64) {
        self.tracks[series].reading = Some(log_ratio).filter(|log| log.is_finite());
    }

    /// The series failed. It joins no later round, and is inconclusive unless already confirmed.
    pub fn abandon(&mut self, series: usize) {
        self.tracks[series].abandoned = true;
        if let Some(round) = &mut self.round {
            round.series.retain(|&other| other != series);
        }
    }

    /// A series without a reading is asked for again, a few times.
    pub fn end_round(&mut self) {
        let Some(round) = self.round.take() else { return };
        for &series in &round.series {
            self.tracks[series].end_round(round.second_layout);
        }
        let screening = self.open.iter().filter(|&&at| self.tracks[at].is_screening()).count();
        if round.series.iter().any(|&at| self.tracks[at].has_new_suspect()) {
            self.share_risk();
        }
        let tracks = &self.tracks;
        self.open.retain(|&at| tracks[at].wants_round(false) || tracks[at].wants_round(true));
        // After screening the layouts take turns, so that a slow suspect holds up no other.
        self.round = self.plan(screening == 0 && !round.second_layout);
    }

    /// Valid at any time: a series that is not settled yet is inconclusive.
    pub fn conclusion(&self, series: usize) -> Conclusion {
        self.tracks[series].conclusion()
    }

    /// It has had too few rounds for a first look, or seems slower and is still being tested.
    pub fn awaits_judgement(&self, series: usize) -> bool {
        self.tracks[series].awaits_judgement()
    }

    fn plan(&self, prefer_second_layout: bool) -> Option<Round> {
        [prefer_second_layout, !prefer_second_layout].into_iter().find_map(|second_layout| {
            let wanted = |&at: &usize| self.tracks[at].wants_round(second_layout);
            let series: Vec<usize> = self.open.iter().copied().filter(wanted).collect();
            (!series.is_empty()).then_some(Round { series, second_layout })
        })
    }

    /// Gives the new suspects their shares, before any of their fresh rounds.
    fn share_risk(&mut self) {
        let (mut blocking, mut others) = (Vec::new(), Vec::new());
        for track in self.tracks.iter_mut().filter(|track| !track.abandoned) {
            blocking.push(&mut track.slower);
            others.push(&mut track.faster);
            others.extend(&mut track.accepted);
        }
        self.risk_left[0] -= share(self.risk_left[0], blocking);
        self.risk_left[1] -= share(self.risk_left[1], others);
    }
}

/// Returns how much of `risk` it gave out. The rest is kept for those that are still screened.
fn share(risk: f64, inquiries: Vec<&mut Inquiry>) -> f64 {
    let (mut suspects, mut screened, mut total_weight) = (0.0, 0.0, 0.0);
    for inquiry in &inquiries {
        match inquiry.stage {
            Stage::Suspected { weight, .. } => {
                suspects += 1.0;
                total_weight += weight;
            }
            Stage::Screening { .. } => screened += 1.0,
            _ => {}
        }
    }
    if suspects == 0.0 {
        return 0.0;
    }
    let given = risk * LEAST_SHARE.max(suspects / (suspects + screened));
    for inquiry in inquiries {
        if let Stage::Suspected { weight, bet } = inquiry.stage {
            inquiry.stage = Stage::Confirming { evidence: given * weight / total_weight, bet };
        }
    }
    given
}
