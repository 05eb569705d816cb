//! A sequential test as a series of fair bets, each that the next round lies above a level.
//!
//! If the truth is at the level or under it, and noise is as likely to favour one side as the
//! other, no bet gains on average. Then the product of the payoffs ever reaches `1 / risk` with
//! a chance of at most `risk` (Ville's inequality), whatever the noise's tails and modes, and
//! however often one looks. A bet may be sized by any earlier rounds.

use super::sample::Sample;

/// No round, however disturbed, costs more than this share of the evidence.
const MOST_STAKE: f64 = 0.9;
/// A round counts for no more than one this many standard deviations out.
const CLIP: f64 = 1.5;
/// A round this far above the level (1.5 times) is gross.
const GROSS: f64 = 0.405;
/// Noise makes a round gross at most this often: of two processes that are each fast or slow,
/// a given one is the only slow one at most one time in four.
const GROSS_BY_CHANCE: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub enum Bet {
    /// Wins or loses by how far the round is from the level.
    Graded { slope: f64, stake: f64 },
    /// Pays nearly twice as much, which settles a large change in a few rounds.
    Gross,
}

impl Bet {
    /// The bet that grows fastest if the rounds lie `lead` above the level.
    pub fn graded(lead: f64, sample: &Sample) -> Self {
        let slope = lead / sample.noise.powi(2);
        Self::Graded { slope, stake: (slope * CLIP * sample.noise).tanh().min(MOST_STAKE) }
    }

    pub fn is_gross(lead: f64) -> bool {
        lead > GROSS
    }

    /// What the evidence is multiplied by, after a round that lies `lead` above the level.
    pub fn payoff(&self, lead: f64) -> f64 {
        match *self {
            Self::Graded { slope, stake } => 1.0 + (slope * lead).tanh().clamp(-stake, stake),
            Self::Gross if Self::is_gross(lead) => 1.0 - MOST_STAKE + MOST_STAKE / GROSS_BY_CHANCE,
            Self::Gross => 1.0 - MOST_STAKE,
        }
    }
}
