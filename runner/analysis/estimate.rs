//! Student's t intervals over processes, on a log scale.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::{Data, OrderStatistics, Statistics};

use crate::model::Outcome;

/// The confidence of every interval that is shown.
pub const CONFIDENCE: f64 = 0.95;
/// What a win needs to stand alone in a sweep, whose many points each get a chance to be lucky.
pub const STRICT_CONFIDENCE: f64 = 0.995;
/// No process is taken to repeat better than this: three values can agree by luck.
pub const LEAST_DEVIATION: f64 = 0.01;

/// What one process says about a log time or a log ratio.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub log: f64,
    /// Of `log`, judged by the process's own blocks.
    pub variance: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub log: f64,
    pub standard_error: f64,
    pub processes: usize,
    /// Half the width of the 95% interval of `log`.
    pub half_width: f64,
}

impl Estimate {
    pub fn of(readings: &[Reading]) -> Option<Self> {
        let processes = readings.len();
        let logs = || readings.iter().map(|reading| reading.log);
        // The median, so that one disturbed block does not widen the interval.
        let within = median(readings.iter().map(|reading| reading.variance))?;
        let variance = variance(logs()).max(within).max(LEAST_DEVIATION.powi(2));
        let standard_error = (variance / processes as f64).sqrt();
        let half_width = standard_error * quantile(CONFIDENCE, processes);
        Some(Self { log: logs().mean(), standard_error, processes, half_width })
    }

    pub fn value(&self) -> f64 {
        self.log.exp()
    }

    pub fn interval(&self) -> [f64; 2] {
        [(self.log - self.half_width).exp(), (self.log + self.half_width).exp()]
    }

    /// One process cannot show how much processes differ.
    pub fn is_repeated(&self) -> bool {
        self.processes >= 2
    }

    /// Whether the whole interval is above `level`, or below it.
    pub fn against(&self, level: f64, confidence: f64) -> Outcome {
        let lead = self.log - level.ln();
        let reach = self.standard_error * quantile(confidence, self.processes);
        if !self.is_repeated() || lead.abs() <= reach {
            Outcome::Undecided
        } else if lead > 0.0 {
            Outcome::Wins
        } else {
            Outcome::Loses
        }
    }
}

pub fn quantile(confidence: f64, processes: usize) -> f64 {
    let freedom = processes.saturating_sub(1).max(1) as f64;
    let student = StudentsT::new(0.0, 1.0, freedom).expect("the freedom is positive");
    student.inverse_cdf(0.5 + confidence / 2.0)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    (!values.is_empty()).then(|| OrderStatistics::median(&mut Data::new(values)))
}

/// The sample variance; 0 for a single value.
pub fn variance(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    if values.len() < 2 { 0.0 } else { values.variance() }
}
