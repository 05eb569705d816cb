//! How near a series comes to what its side of the machine can do.

use super::summary::Timed;
use crate::model::{CaseResult, Ceilings, Cost, Machine, Regime, Series, Side, named_enum};

named_enum! {
    /// What can limit a call.
    Ceiling {
        SubmitFloor = "submit floor",
        Bus = "bus",
        Memory = "memory bandwidth",
        Arithmetic = "arithmetic",
    }
}

/// A series' place on the roofline, from its wall time and the op's least work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Roofline {
    pub flops_per_byte: f64,
    pub bytes_per_second: f64,
    pub flops_per_second: f64,
    /// The ceiling that accounts for the most time.
    pub ceiling: Ceiling,
    /// Its height: nanoseconds for the floor, FLOP/s for arithmetic, else bytes a second.
    pub limit: f64,
    /// The share of it that is reached. Above 1 where a cache beats the memory.
    pub share: f64,
    /// The share of the time that the floor, the bus and the work account for together.
    pub explained: f64,
    /// A CPU series whose data fits the last-level cache.
    pub in_cache: bool,
    /// The op's scattered accesses put streaming bandwidth out of reach.
    pub scattered: bool,
}

/// A ceiling, its height, and the time that it alone would take.
#[derive(Clone, Copy)]
struct Bound {
    ceiling: Ceiling,
    limit: f64,
    nanoseconds: f64,
}

impl Bound {
    fn at_rate(ceiling: Ceiling, work: f64, rate: Option<f64>) -> Option<Self> {
        let limit = rate.filter(|&rate| rate > 0.0 && work > 0.0)?;
        Some(Self { ceiling, limit, nanoseconds: work / limit * 1e9 })
    }
}

/// Absent for a series with no time, or one to which no measured ceiling applies.
pub fn roofline(machine: &Machine, case: &CaseResult, series: &Series) -> Option<Roofline> {
    // The ceilings are those of one side, on data in memory.
    let has_ceilings = series.id.side != Side::Hybrid && case.cost.file_bytes == 0;
    let nanoseconds = Timed::of(series).filter(|_| has_ceilings)?.nanoseconds();
    let (cost, bytes) = (&case.cost, case.cost.bytes() as f64);
    let bounds = bounds(machine, cost, series);
    let binding = longest(bounds.iter().copied())?;
    let versions = case.versions.max(1);
    let inputs = cost.held_bytes(versions).min(cost.read_bytes() * versions as u64);
    let footprint = inputs + cost.result_bytes;
    Some(Roofline {
        flops_per_byte: cost.flops / bytes.max(1.0),
        bytes_per_second: bytes / nanoseconds * 1e9,
        flops_per_second: cost.flops / nanoseconds * 1e9,
        ceiling: binding.ceiling,
        limit: binding.limit,
        share: binding.nanoseconds / nanoseconds,
        explained: bounds.iter().map(|bound| bound.nanoseconds).sum::<f64>() / nanoseconds,
        in_cache: series.id.side == Side::Cpu
            && machine.cpu.cache_bytes.is_some_and(|cache| footprint <= cache),
        scattered: cost.scattered,
    })
}

fn longest(bounds: impl Iterator<Item = Bound>) -> Option<Bound> {
    bounds.max_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds))
}

/// The bounds that follow one another in a call. Memory and arithmetic overlap, so only the longer
/// of those two is among them.
fn bounds(machine: &Machine, cost: &Cost, series: &Series) -> Vec<Bound> {
    let ceilings = &machine.ceilings;
    let work = |bandwidth, flops| {
        let memory = Bound::at_rate(Ceiling::Memory, cost.bytes() as f64, bandwidth);
        let arithmetic = Bound::at_rate(Ceiling::Arithmetic, cost.flops, flops);
        longest(memory.into_iter().chain(arithmetic))
    };
    if series.id.side == Side::Cpu {
        let threads = series.id.threads;
        let scaled = |one: f64, all: f64| {
            Some(if threads >= machine.cpu.threads { all } else { all.min(one * threads as f64) })
        };
        let bandwidth = scaled(ceilings.cpu_bandwidth_one_thread, ceilings.cpu_bandwidth);
        let flops = scaled(ceilings.cpu_flops_one_thread, ceilings.cpu_flops);
        return work(bandwidth, flops).into_iter().collect();
    }
    let floor = ceilings.submit_floor_ns.map(|limit| Bound {
        ceiling: Ceiling::SubmitFloor,
        limit,
        nanoseconds: limit,
    });
    let bus = bus(ceilings, cost, series.id.regime);
    [floor, bus, work(ceilings.gpu_bandwidth, ceilings.gpu_flops)].into_iter().flatten().collect()
}

fn bus(ceilings: &Ceilings, cost: &Cost, regime: Regime) -> Option<Bound> {
    let up = if regime == Regime::Transfer { cost.shipped_bytes() } else { cost.per_call_bytes };
    let down = if regime == Regime::Chained { 0 } else { cost.result_bytes };
    let seconds = up as f64 / ceilings.upload? + down as f64 / ceilings.download?;
    let bytes = (up + down) as f64;
    Bound::at_rate(Ceiling::Bus, bytes, Some(bytes / seconds))
}

/// The least time that a call spends on the bus.
pub fn bus_nanoseconds(ceilings: &Ceilings, cost: &Cost, regime: Regime) -> f64 {
    bus(ceilings, cost, regime).map_or(0.0, |bound| bound.nanoseconds)
}
