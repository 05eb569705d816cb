//! The steps by which a claim is cleared or confirmed.

use super::bet::Bet;
use super::claim::Claim;
use super::sample::{MOST_ROUNDS, Sample};
use crate::model::SeriesChange;

/// Rounds from one look to the next, and before the first.
const STRIDE: usize = SeriesChange::FEWEST_ROUNDS;
/// Screening looks after 4, 8, 16 and this many rounds.
const LAST_SCREEN: usize = 32;
/// A smaller change (15%) can come from where the linker put the code.
const LAYOUT_REACH: f64 = 0.14;
/// The chance that an effect of the first layout alone passes in the second.
const SECOND_LAYOUT_RISK: f64 = 0.05;
/// From so many rounds on, give up if the noise is so many times the likely lead.
const HOPELESS: [(usize, f64); 2] = [(16, 5.0), (LAST_SCREEN, 3.3)];
/// Bounds a suspect's weight, so that none takes all of the risk from the others.
const WEIGHTS: [f64; 2] = [0.1, 100.0];

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// `apparent`: at the last look, the estimate was beyond the sought size.
    Screening {
        apparent: bool,
    },
    /// Waits for its share of the comparison's risk, which goes by `weight`.
    Suspected {
        weight: f64,
        bet: Bet,
    },
    /// Confirmed once the evidence reaches 1. It starts at the risk that the test may take.
    Confirming {
        evidence: f64,
        bet: Bet,
    },
    Confirmed,
    Cleared,
    TooNoisy,
    /// Too near the threshold to settle in the most rounds allowed.
    Borderline,
}

#[derive(Clone, Debug)]
pub struct Inquiry {
    pub claim: Claim,
    pub stage: Stage,
    /// It was confirmed in the first layout, and `stage` is that of the second.
    pub in_second_layout: bool,
    /// Only a claim that blocks is pursued until it is ruled out.
    blocks: bool,
    layout_sensitive: bool,
    /// The rounds since it became a suspect.
    fresh: Vec<f64>,
}

/// Whether an inquiry can use a [`Sample`] after this many rounds.
pub fn is_look(rounds: usize) -> bool {
    rounds.is_multiple_of(STRIDE)
}

impl Inquiry {
    pub fn new(claim: Claim, blocks: bool, layout_sensitive: bool) -> Self {
        let stage = Stage::Screening { apparent: false };
        Self { claim, stage, in_second_layout: false, blocks, layout_sensitive, fresh: Vec::new() }
    }

    /// Takes in the last of `logs`, which are all the rounds of its layout.
    pub fn advance(&mut self, logs: &[f64], look: Option<&Sample>) {
        match (self.stage, look) {
            (Stage::Screening { .. }, Some(sample))
                if logs.len().is_power_of_two() && logs.len() <= LAST_SCREEN =>
            {
                self.stage = self.screen(logs, &self.claim.sizes(sample));
            }
            (Stage::Confirming { evidence, bet }, _) => {
                let log = logs[logs.len() - 1];
                self.fresh.push(log);
                let evidence = evidence * bet.payoff(self.claim.lead(log));
                self.stage = match look {
                    _ if evidence >= 1.0 && self.size() > self.claim.threshold => self.pass(bet),
                    Some(sample) => self.review(evidence, logs, &self.claim.sizes(sample)),
                    None => Stage::Confirming { evidence, bet },
                };
            }
            _ => {}
        }
    }

    /// From the fresh rounds alone: those that made it a suspect were chosen for being high.
    pub fn estimate(&self) -> Sample {
        self.claim.estimate(&self.fresh)
    }

    pub fn was_tested(&self) -> bool {
        !self.fresh.is_empty()
    }

    fn size(&self) -> f64 {
        self.claim.size(self.estimate().mean)
    }

    fn screen(&self, logs: &[f64], sizes: &Sample) -> Stage {
        let Claim { tolerated, threshold, sought, .. } = self.claim;
        let evident = sizes.mean > threshold && sizes.mean - sizes.half_width() > tolerated;
        if evident {
            self.suspect(logs, sizes)
        } else if !self.blocks && sizes.mean <= sought {
            Stage::Screening { apparent: false }
        } else if sizes.lenient_upper_bound() < sought {
            Stage::Cleared
        } else if self.is_hopeless(logs.len(), sizes) {
            Stage::TooNoisy
        } else if logs.len() == LAST_SCREEN {
            self.suspect(logs, sizes)
        } else {
            Stage::Screening { apparent: sizes.mean > sought }
        }
    }

    fn suspect(&self, logs: &[f64], sizes: &Sample) -> Stage {
        let bet = self.claim.bet(logs, sizes);
        let hindsight: f64 = logs.iter().map(|&log| bet.payoff(self.claim.lead(log))).product();
        Stage::Suspected { weight: hindsight.clamp(WEIGHTS[0], WEIGHTS[1]), bet }
    }

    fn review(&self, evidence: f64, logs: &[f64], sizes: &Sample) -> Stage {
        if sizes.mean <= self.claim.threshold && sizes.strict_upper_bound() < self.claim.sought {
            Stage::Cleared
        } else if self.is_hopeless(logs.len(), sizes) {
            Stage::TooNoisy
        } else if logs.len() >= MOST_ROUNDS {
            Stage::Borderline
        } else {
            Stage::Confirming { evidence, bet: self.claim.bet(logs, sizes) }
        }
    }

    fn pass(&mut self, bet: Bet) -> Stage {
        if self.layout_sensitive && !self.in_second_layout && self.size() < LAYOUT_REACH {
            self.in_second_layout = true;
            Stage::Confirming { evidence: SECOND_LAYOUT_RISK, bet }
        } else {
            Stage::Confirmed
        }
    }

    fn is_hopeless(&self, rounds: usize, sizes: &Sample) -> bool {
        let lead = self.claim.likely_lead(sizes);
        HOPELESS.iter().any(|&(from, times)| rounds >= from && sizes.noise > times * lead)
    }
}
