//! Times both sides on sizes and batches that the policy did not measure, and judges its choices.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use breakeven::gpu::{Gpu, GpuOptions};
use breakeven::model::units;
use breakeven::scorer::{Options, Reason, Request, Scorer, Side};

use crate::{DIM, K, embeddings};

const SIZES: usize = 25;
const BATCHES_A_SIZE: usize = 4;
const LEAST_ROWS: usize = 100;
const MOST_QUERIES: usize = 200;

/// A choice is good if it takes no more than this multiple of the faster side's time.
const GOOD: f64 = 1.1;

/// The sides take turns, so that a disturbance does not fall on one alone.
const TURNS: usize = 2;
const TURN: Duration = Duration::from_millis(15);

/// As breakeven does, the audit works the GPU before its turns, to bring its clocks up.
const WAKING: Duration = Duration::from_millis(50);

/// Prints a line for each call. Returns how many choices were good, and how many there were.
pub fn audit(policy: &Path, most_rows: usize) -> Result<(usize, usize)> {
    ensure!(most_rows >= LEAST_ROWS, "the audit needs {LEAST_ROWS} rows");
    let gpu = Gpu::open(&GpuOptions::default())?.context("there is no adapter")?;
    let options = Options::default().policy(policy).gpu(gpu);
    let all_queries = embeddings(MOST_QUERIES, 2);
    let busy = Scorer::new(embeddings(most_rows, 1), options.clone())?;
    let load = Request::nearest(all_queries.cast(), K).on(Side::Gpu);

    println!("{:>8} {:>7} {:>9} {:>9}  choice", "rows", "queries", "cpu", "gpu");
    let (mut good, mut calls) = (0, 0);
    for size in 0..SIZES {
        let rows = between(LEAST_ROWS, most_rows, (size as f64 + 0.5) / SIZES as f64);
        let scorer = Scorer::new(embeddings(rows, 1), options.clone())?;
        for _ in 0..BATCHES_A_SIZE {
            // Multiples of the golden ratio spread evenly, and fall on no grid.
            let queries = between(1, MOST_QUERIES, (calls as f64 * 0.618_034).fract());
            let request = Request::nearest(&all_queries.cast()[..queries * DIM], K);
            let chosen = scorer.search(request)?;
            ensure!(matches!(chosen.reason, Reason::Measured { .. }), "{}", chosen.reason);

            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..TURNS {
                times[0].extend(turn(&scorer, request.on(Side::Cpu), TURN)?);
                turn(&busy, load, WAKING)?;
                times[1].extend(turn(&scorer, request.on(Side::Gpu), TURN)?);
            }
            let [cpu, gpu] = times.map(median);
            let cost = if chosen.side == Side::Cpu { cpu } else { gpu } / cpu.min(gpu);
            let [cpu, gpu] = [cpu, gpu].map(units::nanoseconds);
            let miss = format!(", {cost:.2} times the faster: {}", chosen.reason);
            let miss = if cost > GOOD { &miss } else { "" };
            println!("{rows:>8} {queries:>7} {cpu:>9} {gpu:>9}  {}{miss}", chosen.side);
            (good, calls) = (good + usize::from(cost <= GOOD), calls + 1);
        }
    }
    Ok((good, calls))
}

/// On a logarithmic scale.
fn between(least: usize, most: usize, share: f64) -> usize {
    (least as f64 * (most as f64 / least as f64).powf(share)).round() as usize
}

/// The nanoseconds of each call but the first, which may compile a kernel or wake threads.
fn turn(scorer: &Scorer, request: Request, length: Duration) -> Result<Vec<f64>> {
    scorer.search(request)?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 2 || start.elapsed() < length {
        let call = Instant::now();
        let found = scorer.search(request)?;
        times.push(call.elapsed().as_nanos() as f64);
        ensure!(found.reason == Reason::Asked, "{}", found.reason);
    }
    Ok(times)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
