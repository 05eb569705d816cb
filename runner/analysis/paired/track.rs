//! One series: its rounds, the claims about it, and what they add up to.

use super::claim::{Claim, sought};
use super::inquiry::{Inquiry, Stage, is_look};
use super::sample::Sample;
use super::{Conclusion, Subject};
use crate::model::{Change, SeriesChange};

/// A series that brings no reading from this many rounds is given up.
const MOST_MISSES: usize = 4;
/// Standard errors by which a change must clear a bound to show 4 times in 5.
const POWER: f64 = 2.8;

#[derive(Clone, Debug)]
pub struct Track {
    subject: Subject,
    /// Slower than is accepted: the only claim that blocks.
    pub slower: Inquiry,
    pub faster: Inquiry,
    /// Slower at all, where some slow-down is accepted.
    pub accepted: Option<Inquiry>,
    /// Log ratios in the first layout and in the second.
    logs: [Vec<f64>; 2],
    /// From the current round.
    pub reading: Option<f64>,
    misses: usize,
    pub abandoned: bool,
}

impl Track {
    pub fn new(subject: Subject) -> Self {
        let Subject { threshold, accepted_ratio, layout_sensitive } = subject;
        Self {
            subject,
            slower: Inquiry::new(
                Claim::slower_than(accepted_ratio, threshold),
                true,
                layout_sensitive,
            ),
            faster: Inquiry::new(Claim::faster(threshold), false, layout_sensitive),
            accepted: (accepted_ratio > 1.0)
                .then(|| Inquiry::new(Claim::slower_than(1.0, threshold), false, false)),
            logs: Default::default(),
            reading: None,
            misses: 0,
            abandoned: false,
        }
    }

    pub fn is_screening(&self) -> bool {
        !self.abandoned && matches!(self.slower.stage, Stage::Screening { .. })
    }

    pub fn awaits_judgement(&self) -> bool {
        !self.abandoned
            && (self.logs[0].len() < SeriesChange::FEWEST_ROUNDS || is_open(&self.slower))
    }

    pub fn has_new_suspect(&self) -> bool {
        let is_new = |inquiry: &Inquiry| matches!(inquiry.stage, Stage::Suspected { .. });
        is_new(&self.slower) || is_new(&self.faster) || self.accepted.as_ref().is_some_and(is_new)
    }

    /// A claim that cannot block asks for rounds of its own only while it looks true.
    pub fn wants_round(&self, second_layout: bool) -> bool {
        let wants =
            |inquiry: &Inquiry| is_open(inquiry) && inquiry.in_second_layout == second_layout;
        !self.abandoned
            && !matches!(self.slower.stage, Stage::Confirmed)
            && (self.is_screening() && !second_layout
                || wants(&self.slower)
                || wants(&self.faster)
                || self.accepted.as_ref().is_some_and(wants))
    }

    pub fn end_round(&mut self, second_layout: bool) {
        let Some(reading) = self.reading.take() else {
            self.misses += 1;
            self.abandoned |= self.misses >= MOST_MISSES;
            return;
        };
        let logs = &mut self.logs[usize::from(second_layout)];
        logs.push(reading);
        let look = is_look(logs.len()).then(|| Sample::of(logs));
        for inquiry in [Some(&mut self.slower), Some(&mut self.faster), self.accepted.as_mut()] {
            if let Some(inquiry) = inquiry
                && inquiry.in_second_layout == second_layout
            {
                inquiry.advance(logs, look.as_ref());
            }
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        let (inquiry, if_confirmed, accepted) = self.deciding();
        let confirmed = matches!(inquiry.stage, Stage::Confirmed);
        let [first, second] = &self.logs;
        let cleared = matches!(inquiry.stage, Stage::Cleared);
        let logs = if cleared && inquiry.in_second_layout { second } else { first };
        let all = (!logs.is_empty()).then(|| Sample::of(logs));
        let shown = if confirmed { Some(inquiry.estimate()) } else { all };
        let repeated = |sample: &Sample| sample.kept >= 2;
        let outcome = match inquiry.stage {
            Stage::Confirmed => if_confirmed,
            Stage::Cleared if !self.abandoned => Change::Unchanged,
            _ => Change::Inconclusive,
        };
        Conclusion {
            outcome,
            within_acceptance: confirmed && accepted,
            ratio: shown.map(|sample| sample.mean.exp()),
            interval: shown.filter(repeated).map(|sample| {
                [-1.0, 1.0].map(|side| (sample.mean + side * sample.half_width()).exp())
            }),
            rounds: first.len() + second.len(),
            noise: all.filter(repeated).map(|sample| sample.noise),
            detectable: all.filter(repeated).map(|sample| self.detectable(&sample)),
            reason: if confirmed { None } else { self.reason(inquiry, all) },
        }
    }

    /// The inquiry that speaks for the series, what it claims, and whether that is accepted.
    fn deciding(&self) -> (&Inquiry, Change, bool) {
        let speaks = |inquiry: &Inquiry| {
            matches!(inquiry.stage, Stage::Confirmed)
                || matches!(self.slower.stage, Stage::Cleared)
                    && (is_open(inquiry) || inquiry.was_tested())
        };
        match &self.accepted {
            Some(accepted) if matches!(self.slower.stage, Stage::Cleared) && speaks(accepted) => {
                (accepted, Change::Regressed, true)
            }
            _ if speaks(&self.faster) => (&self.faster, Change::Improved, false),
            _ => (&self.slower, Change::Regressed, false),
        }
    }

    /// Beyond what is accepted.
    fn detectable(&self, sample: &Sample) -> f64 {
        let Claim { threshold, .. } = self.slower.claim;
        let by_noise = (threshold + POWER * sample.standard_error()).exp_m1();
        match self.slower.stage {
            // Screening would have gone on, had the sought size been plausible.
            Stage::Cleared => by_noise.min(sought(self.subject.threshold)),
            _ => by_noise,
        }
    }

    fn reason(&self, inquiry: &Inquiry, sample: Option<Sample>) -> Option<String> {
        let percent = |fraction: f64| format!("{:.1}%", 100.0 * fraction);
        Some(match inquiry.stage {
            _ if self.abandoned => "it could not be measured to the end".into(),
            Stage::Cleared if inquiry.in_second_layout => {
                "it moved in one code layout, but not in a second".into()
            }
            Stage::Cleared | Stage::Confirmed => return None,
            Stage::TooNoisy => format!(
                "noise of {} a round hides a change of {}; quiet the machine or raise `threshold`",
                percent(sample?.noise),
                percent(sought(self.subject.threshold))
            ),
            Stage::Borderline => {
                format!("too near the threshold of {} to tell", percent(self.subject.threshold))
            }
            _ if inquiry.in_second_layout => {
                "it moved, but the rounds ended before a second code layout confirmed that".into()
            }
            Stage::Screening { .. } => "the rounds ended before it was cleared".into(),
            _ => "it seems to have moved, but the rounds ended before that was confirmed".into(),
        })
    }
}

fn is_open(inquiry: &Inquiry) -> bool {
    matches!(inquiry.stage, Stage::Screening { apparent: true } | Stage::Confirming { .. })
}
