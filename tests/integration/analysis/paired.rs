//! The comparison's statistics, on simulated machines whose true slow-downs are known.

use breakeven::analysis::{Conclusion, Subject, Trial};
use breakeven::data::generate::Rng;
use breakeven::model::Change;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal, StudentT};
use rayon::prelude::*;

const SUBJECT: Subject = Subject { threshold: 0.03, accepted_ratio: 1.0, layout_sensitive: false };

/// What disturbs a round. Sizes are standard deviations of its log ratio.
#[derive(Clone, Copy, Debug)]
enum Noise {
    Gaussian(f64),
    /// Student's t with three degrees of freedom.
    HeavyTails(f64),
    /// A process is either fast or slow, evenly.
    TwoModes(f64),
    /// 3%, and another program slows one process in twenty, by half on average.
    Bursts,
    /// 5%, most of it shared by all the series of a process.
    Shared,
    /// 3%, and a build puts each series anywhere within 2%; one layout in 500 moves it by 7%.
    Layout,
}

const NOISES: [Noise; 7] = [
    Noise::Gaussian(0.02),
    Noise::Gaussian(0.07),
    Noise::HeavyTails(0.07),
    Noise::TwoModes(0.07),
    Noise::Bursts,
    Noise::Shared,
    Noise::Layout,
];

fn gaussian(rng: &mut Rng, size: f64) -> f64 {
    size * rng.sample::<f64, _>(StandardNormal)
}

impl Noise {
    fn of_series(self, rng: &mut Rng) -> f64 {
        match self {
            Self::Gaussian(size) => gaussian(rng, size),
            Self::HeavyTails(size) => size / 3f64.sqrt() * rng.sample(StudentT::new(3.0).unwrap()),
            Self::TwoModes(size) => {
                let slower = f64::from(rng.random::<bool>()) - f64::from(rng.random::<bool>());
                slower * size * 1.4 + gaussian(rng, size / 7.0)
            }
            Self::Bursts => {
                let mut burst = || {
                    f64::from(rng.random_bool(0.05)) * (0.5 * rng.sample::<f64, _>(Exp1)).ln_1p()
                };
                burst() - burst() + gaussian(rng, 0.03)
            }
            Self::Shared | Self::Layout => gaussian(rng, 0.03),
        }
    }

    fn of_process(self, rng: &mut Rng) -> f64 {
        if let Self::Shared = self { gaussian(rng, 0.04) } else { 0.0 }
    }

    fn of_layout(self, rng: &mut Rng) -> f64 {
        match self {
            Self::Layout if rng.random_bool(0.002) => {
                0.07 * (f64::from(rng.random::<bool>()) * 2.0 - 1.0)
            }
            Self::Layout => rng.random_range(0.0..0.02) - rng.random_range(0.0..0.02),
            _ => 0.0,
        }
    }
}

/// `read` gives a round's log ratio, from the series and whether the layout is the second.
fn conduct(trial: &mut Trial, mut read: impl FnMut(usize, usize, bool) -> f64) {
    for number in 0.. {
        let Some(round) = trial.next_round() else { return };
        for &series in &round.series {
            trial.record(series, read(number, series, round.second_layout));
        }
        trial.end_round();
    }
}

/// One comparison, in which only the first series has changed, by `ratio`.
fn compare(
    subject: Subject,
    series: usize,
    noise: Noise,
    ratio: f64,
    seed: u64,
) -> Vec<Conclusion> {
    let rng = &mut Rng::seed_from_u64(seed);
    let subject = Subject { layout_sensitive: matches!(noise, Noise::Layout), ..subject };
    let mut truths: Vec<_> = (0..series).map(|_| [(); 2].map(|()| noise.of_layout(rng))).collect();
    truths[0] = truths[0].map(|bias| bias + ratio.ln());
    let (mut trial, mut shared) = (Trial::new(vec![subject; series]), Vec::new());
    conduct(&mut trial, |round, series, second_layout| {
        shared.resize_with(round + 1, || noise.of_process(rng));
        truths[series][usize::from(second_layout)] + shared[round] + noise.of_series(rng)
    });
    (0..series).map(|series| trial.conclusion(series)).collect()
}

/// Means over comparisons.
#[derive(Debug)]
struct Rates {
    any_regressed: f64,
    any_improved: f64,
    first_regressed: f64,
    inconclusive: f64,
    rounds_a_series: f64,
    most_rounds: f64,
}

fn simulate(series: usize, noise: Noise, ratio: f64, comparisons: u64) -> Rates {
    let figures = (0..comparisons).into_par_iter().map(|seed| {
        let all = compare(SUBJECT, series, noise, ratio, seed);
        let count = |outcome| all.iter().filter(|each| each.outcome == outcome).count() as f64;
        let rounds = || all.iter().map(|each| each.rounds as f64);
        [
            count(Change::Regressed).min(1.0),
            count(Change::Improved).min(1.0),
            f64::from(all[0].outcome == Change::Regressed),
            count(Change::Inconclusive) / series as f64,
            rounds().sum::<f64>() / series as f64,
            rounds().fold(0.0, f64::max),
        ]
    });
    let sums = figures.reduce(|| [0.0; 6], |a, b| std::array::from_fn(|at| a[at] + b[at]));
    let [any_regressed, any_improved, first_regressed, inconclusive, rounds_a_series, most_rounds] =
        sums.map(|sum| sum / comparisons as f64);
    Rates {
        any_regressed,
        any_improved,
        first_regressed,
        inconclusive,
        rounds_a_series,
        most_rounds,
    }
}

#[test]
fn unchanged_code_raises_no_alarm_and_takes_few_rounds() {
    for (series, comparisons) in [(10, 300), (1000, 20)] {
        for noise in NOISES {
            let rates = simulate(series, noise, 1.0, comparisons);
            let holds = rates.any_regressed <= 0.01
                && rates.any_improved <= 0.01
                && rates.inconclusive <= 0.01
                && rates.rounds_a_series <= 16.0;
            assert!(holds, "{series} series, {noise:?}: {rates:?}");
        }
    }
}

#[test]
fn real_slow_downs_are_caught() {
    for (ratio, wanted) in [(1.10, 0.95), (1.05, 0.80)] {
        for noise in NOISES {
            let rates = simulate(10, noise, ratio, 200);
            assert!(rates.first_regressed >= wanted, "{ratio}, {noise:?}: {rates:?}");
        }
    }
}

/// The worst case for false alarms: the change is real, but too small to count.
#[test]
fn a_slow_down_of_two_percent_seldom_blocks() {
    for noise in [Noise::Gaussian(0.02), Noise::HeavyTails(0.07), Noise::TwoModes(0.07)] {
        let rates = simulate(1, noise, 1.02, 1000);
        assert!(rates.any_regressed <= 0.01, "{noise:?}: {rates:?}");
    }
}

#[test]
fn a_confirmed_ratio_is_unbiased_and_its_interval_holds_the_truth() {
    let all = (0..300).map(|seed| compare(SUBJECT, 1, Noise::Gaussian(0.05), 1.1, seed).remove(0));
    let caught: Vec<_> = all.filter(|each| each.outcome == Change::Regressed).collect();
    let ratio = caught.iter().filter_map(|each| each.ratio).sum::<f64>() / caught.len() as f64;
    let intervals = caught.iter().filter_map(|each| each.interval);
    let covered = intervals.filter(|&[low, high]| low <= 1.1 && 1.1 <= high).count();
    assert!((ratio - 1.1).abs() < 0.005, "{ratio}");
    assert!(covered >= 270, "{covered} of {}", caught.len());
}

#[test]
fn a_gross_change_is_settled_quickly_in_either_direction() {
    for (ratio, outcome) in [(3.0, Change::Regressed), (0.3, Change::Improved)] {
        let first = compare(SUBJECT, 100, Noise::Gaussian(0.05), ratio, 1).remove(0);
        assert!(first.outcome == outcome && first.rounds <= 12, "{first:?}");
    }
}

#[test]
fn an_acceptance_covers_its_own_size_and_no_more() {
    let subject = Subject { accepted_ratio: 1.2, ..SUBJECT };
    let judge = |ratio| {
        let first = compare(subject, 1, Noise::Gaussian(0.02), ratio, 1).remove(0);
        (first.outcome, first.within_acceptance)
    };
    assert_eq!(judge(1.0), (Change::Unchanged, false));
    assert_eq!(judge(1.2), (Change::Regressed, true));
    assert_eq!(judge(1.35), (Change::Regressed, false));
}

#[test]
fn a_change_in_one_code_layout_does_not_count() {
    let mut trial = Trial::new(vec![Subject { layout_sensitive: true, ..SUBJECT }]);
    conduct(&mut trial, |_, _, second_layout| if second_layout { 0.0 } else { 0.07 });
    let Conclusion { outcome, reason, .. } = trial.conclusion(0);
    assert_eq!(outcome, Change::Unchanged);
    assert!(reason.unwrap().contains("one code layout"));
}

#[test]
fn what_cannot_be_measured_is_inconclusive() {
    let rng = &mut Rng::seed_from_u64(1);
    let mut trial = Trial::new(vec![SUBJECT; 3]);
    trial.abandon(0);
    conduct(&mut trial, |_, series, _| [0.0, f64::NAN, gaussian(rng, 0.5)][series]);
    for (series, words) in
        ["could not be measured", "could not be measured", "noise of"].iter().enumerate()
    {
        let Conclusion { outcome, reason, rounds, .. } = trial.conclusion(series);
        assert!(outcome == Change::Inconclusive && rounds <= 32, "{series}: {outcome:?}, {rounds}");
        assert!(reason.unwrap().contains(words));
    }
}

/// Prints the table of `docs/comparison-method.md`.
#[test]
#[ignore = "takes many minutes unless optimized"]
fn table_of_rates() {
    println!(
        "| noise | series | false alarms | 10% caught | 5% caught | rounds a series | longest | inconclusive |"
    );
    for noise in NOISES {
        for (series, comparisons) in [(10, 10_000), (1000, 1000)] {
            let [same, large, small] =
                [1.0, 1.10, 1.05].map(|ratio| simulate(series, noise, ratio, comparisons));
            println!(
                "| {noise:?} | {series} | {:.2}% | {:.1}% | {:.1}% | {:.1} | {:.0} | {:.2}% |",
                100.0 * same.any_regressed,
                100.0 * large.first_regressed,
                100.0 * small.first_regressed,
                same.rounds_a_series,
                same.most_rounds,
                100.0 * same.inconclusive,
            );
        }
    }
}

#[test]
fn a_series_awaits_judgement_until_it_is_cleared_or_confirmed() {
    let (mut trial, mut rng) = (Trial::new(vec![SUBJECT; 2]), Rng::seed_from_u64(1));
    let mut awaited = [0; 2];
    while let Some(round) = trial.next_round() {
        for series in round.series {
            awaited[series] += usize::from(trial.awaits_judgement(series));
            trial.record(series, series as f64 + gaussian(&mut rng, 0.01));
        }
        trial.end_round();
    }
    assert_eq!(awaited, [4, trial.conclusion(1).rounds]);
    assert!(awaited[1] > 4 && !trial.awaits_judgement(0) && !trial.awaits_judgement(1));
}
