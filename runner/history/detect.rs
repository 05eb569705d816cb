//! The changes in one series, searching only the windows that were not searched before.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use crate::analysis::trend;
use crate::model::{KeptSteps, Point, Step};

pub struct Found {
    pub steps: Vec<Step>,
    pub drifts: Vec<Step>,
    /// What to keep for the next time.
    pub windows: Vec<(i64, Vec<Step>)>,
}

pub fn changes(points: &[Point], kept: &KeptSteps) -> Found {
    // Zero and less have no ratio to anything.
    let usable = points.iter().enumerate().filter(|(_, point)| point.value > 0.0);
    let (places, logs): (Vec<_>, Vec<_>) = usable.map(|(at, point)| (at, point.value.ln())).unzip();
    let search = |window: &[f64]| {
        let digest = digest(window);
        (digest, kept.get(&digest).cloned().unwrap_or_else(|| trend::steps(window)))
    };
    let windows: Vec<_> = trend::windows(logs.len()).map(|window| search(&logs[window])).collect();
    let steps = trend::join(logs.len(), windows.iter().map(|(_, steps)| &steps[..]));
    let drifts = trend::drifts(&logs, &steps);

    let place =
        |step: &Step| Step { at: places[step.at], span: step.span.map(|at| places[at]), ..*step };
    let [steps, drifts] = [steps, drifts]
        .map(|found| found.iter().filter(|step| step.ratio.is_normal()).map(place).collect());
    Found { steps, drifts, windows }
}

fn digest(window: &[f64]) -> i64 {
    static METHOD: LazyLock<DefaultHasher> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        trend::METHOD.hash(&mut hasher);
        hasher
    });
    let mut hasher = METHOD.clone();
    hasher.write(bytemuck::cast_slice(window));
    hasher.finish() as i64
}
