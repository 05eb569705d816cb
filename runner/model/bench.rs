//! A `[[bench]]` of a suite, and the grid that it spans.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Case, Param, Params};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bench {
    /// The suite as the command line named it: a path, or an embedded suite's name.
    pub suite: String,
    /// The line of the suite on which the bench starts.
    pub line: usize,
    /// What all its cases share. Its `params` are empty.
    pub template: Case,
    /// Every parameter that the suite gives, with one value or several.
    pub axes: Vec<(String, Vec<Param>)>,
    /// The numeric axis along which to find the crossover. A file may supply its one value.
    pub sweep: String,
    /// The point of the sweep that the verdict is for. It is among that axis's values.
    pub decide: Option<Param>,
    /// The speed-up that the GPU must beat to win.
    pub margin: f64,
    /// The smallest slow-down, as a fraction, that a comparison calls a regression.
    pub threshold: f64,
    /// Whether a regression here fails a comparison.
    pub gate: bool,
    /// Its earlier name, whose history it continues.
    pub formerly: Option<String>,
    /// How long a worker may stay silent before it counts as hung.
    pub timeout: Duration,
}

/// The cases that differ only along the sweep axis. Each sweep gets one verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    /// The setting of the other axes.
    pub params: Params,
    pub cases: Vec<Case>,
}

impl Bench {
    /// A bench with the default settings and no axes.
    pub fn new(template: Case) -> Self {
        Self {
            suite: String::new(),
            line: 0,
            template,
            axes: Vec::new(),
            sweep: "size".into(),
            decide: None,
            margin: 1.2,
            threshold: 0.03,
            gate: true,
            formerly: None,
            timeout: Duration::from_secs(120),
        }
    }

    pub fn name(&self) -> &str {
        &self.template.bench
    }

    /// The whole grid, with each sweep's cases in the order of that axis's values.
    pub fn sweeps(&self) -> Vec<Sweep> {
        let (swept, others): (Vec<_>, Vec<_>) =
            self.axes.iter().partition(|(name, _)| *name == self.sweep);
        let sweep = |params: Params| {
            let cases = grid(params.clone(), &swept)
                .into_iter()
                .map(|params| Case { params, ..self.template.clone() })
                .collect();
            Sweep { params, cases }
        };
        grid(Params::new(), &others).into_iter().map(sweep).collect()
    }
}

/// `base` extended by every combination of the axes' values.
fn grid(base: Params, axes: &[&(String, Vec<Param>)]) -> Vec<Params> {
    axes.iter().fold(vec![base], |points, (name, values)| {
        let extend = |point: &Params, value: &Param| {
            let mut point = point.clone();
            point.insert(name.clone(), value.clone());
            point
        };
        points.iter().flat_map(|point| values.iter().map(|value| extend(point, value))).collect()
    })
}
