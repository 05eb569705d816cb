//! Steps and drift, in seeded noise and in real series.

use std::path::PathBuf;

use breakeven::analysis::trend;
use breakeven::model::Step;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::{DB, commits, csv, json};
use crate::project::Project;

/// Logs with 2% noise around `level`, which also gets a random number from 0 to 1.
fn noisy(seed: u64, points: usize, level: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let point = |at| level(at, rng.random()) + 0.02 * rng.sample::<f64, _>(StandardNormal);
    (0..points).map(point).collect()
}

fn steps(logs: &[f64]) -> Vec<Step> {
    let found: Vec<_> = trend::windows(logs.len()).map(|it| trend::steps(&logs[it])).collect();
    trend::join(logs.len(), found.iter().map(Vec::as_slice))
}

fn when(condition: bool, size: f64) -> f64 {
    if condition { size } else { 0.0 }
}

#[test]
fn outliers_and_a_second_mode_neither_make_a_step_nor_hide_one() {
    for seed in 0..6 {
        let noise = |luck: f64| when(luck < 0.35, 0.4) + when(luck > 0.97, 2.0);
        assert_eq!(steps(&noisy(seed, 150, |_, luck| noise(luck))), []);
        let found = steps(&noisy(seed, 150, |at, luck| noise(luck) + when(at >= 90, 0.15)));
        let [step] = found[..] else { panic!("{found:?}") };
        assert!(step.at.abs_diff(90) <= 1 && (step.ratio - 1.16).abs() < 0.04, "{step:?}");
    }
}

#[test]
fn a_step_is_found_once_wherever_windows_meet_and_three_points_after_it() {
    for place in [159, 200, 207, 208, 209, 216, 256, 368, 397] {
        let found = steps(&noisy(place as u64, 400, |at, _| when(at >= place, 0.3)));
        assert_eq!(Vec::from_iter(found.iter().map(|step| step.at)), [place]);
    }
    assert_eq!(steps(&noisy(1, 100, |at, _| when(at >= 98, 0.3))), []);
}

#[test]
fn a_slope_is_drift_and_blames_no_commit() {
    let logs = noisy(1, 300, |at, _| 0.2 * at as f64 / 300.0);
    assert_eq!(steps(&logs), []);
    let [drift] = trend::drifts(&logs, &[])[..] else { panic!() };
    assert!((1.15..1.25).contains(&drift.ratio), "{drift:?}");

    let stepped = noisy(1, 300, |at, _| when(at >= 150, 0.2));
    assert_eq!(trend::drifts(&stepped, &steps(&stepped)), []);
}

#[test]
fn kept_results_are_used_and_a_new_point_redoes_one_window() {
    let values = |points| noisy(1, points, |at, _| when(at >= 50, 0.3)).into_iter().map(f64::exp);
    let project = Project::new().with("a.csv", &csv(values(600)));
    project.run("import a.csv").exits(0);
    assert_eq!(commits(&json(project.run("history --json"))["series"][0]), ["c50"]);

    // A search would undo this.
    let db = rusqlite::Connection::open(project.path(DB)).unwrap();
    let mark = r#"UPDATE kept_steps SET steps = '[{"at":99,"span":[99,99],"ratio":2.0}]'"#;
    assert_eq!(db.execute(mark, []).unwrap(), 4);
    let project = project.with("a.csv", &csv(values(601)));
    project.run("import a.csv").exits(0);
    let history = json(project.run("history --json"));
    assert_eq!(commits(&history["series"][0]), ["c99", "c259", "c419"]);
}

#[test]
fn real_series_have_the_steps_that_their_publishers_found() {
    let Some(data) = std::env::var_os("BREAKEVEN_TEST_DATA") else { return };
    let found = |name: &str| {
        let file = PathBuf::from(&data).join(format!("series/{name}.csv"));
        let text = std::fs::read_to_string(file).unwrap();
        let log = |row: &str| row.rsplit(',').next().unwrap().parse::<f64>().unwrap().ln();
        let logs: Vec<_> = text.lines().skip(1).map(log).collect();
        Vec::from_iter(steps(&logs).iter().map(|step| step.at))
    };
    assert_eq!(found("talos-runs1"), [111]);
    assert_eq!(found("talos-runs3"), [24, 98]);
    for flat in ["talos-runs5", "pyo3-call-0", "ndnd-namehash-ns-op"] {
        assert_eq!(found(flat), [0; 0], "{flat}");
    }
}

#[test]
fn a_steep_climb_fails_the_check_and_noise_or_two_outliers_do_not() {
    for (flat, rising, each) in [(60, 10, 1.1_f64), (0, 30, 1.03), (60, 30, 1.03)] {
        let climb = |at: usize| (at + 1).saturating_sub(flat) as f64 * each.ln();
        let exact = (0..flat + rising).map(climb).collect();
        for logs in [exact, noisy(1, flat + rising, |at, _| climb(at))] {
            let project = Project::new().with("a.csv", &csv(logs.into_iter().map(f64::exp)));
            project.run("import a.csv").exits(0);
            project.run("history --check").exits(1);
            project.run("history --accept known").exits(0);
            project.run("history --check").exits(0);
        }
    }
    for seed in 0..20 {
        assert_eq!(trend::drifts(&noisy(seed, 100, |at, _| when(at >= 98, 0.5)), &[]), []);
        let modes = noisy(seed, 100, |at, luck| when(at >= 97 || luck < 0.3, 0.4));
        assert_eq!(trend::drifts(&modes, &[]), []);
    }
}
