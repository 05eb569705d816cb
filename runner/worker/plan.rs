//! Which series a case has, and which of them fit the machine.

use anyhow::{Context, Result, ensure};

use super::files::FileCache;
use super::peer::{self, Peers};
use super::{pools, rotation};
use crate::model::{Case, Cost, Series, SeriesId, Side, units};
use crate::op::{Devices, Needs, Operator, Skip, Variant};
use crate::protocol::{Plan, PlannedSeries};
use crate::{declared, machine};

/// A GPU caller's staging and readback buffers.
const TRANSFER_BYTES: u64 = 96 << 20;

/// Each is a thread, with a pool of its own.
const MOST_CALLERS: u64 = 256;

pub fn plan(
    mut operator: Operator,
    case: &Case,
    files: &mut FileCache,
    peers: &mut Peers,
    devices: &Devices,
) -> Result<Plan> {
    let sampled = files.sample(&operator.info, case)?;
    let (resolved, complete) = operator.resolve(&sampled.case, &sampled.files)?;
    let cost = operator.op.plan(&complete, &sampled.files)?;
    declared::add_kernels(&mut operator, &complete, &cost, devices)?;
    let copies = rotation::copies(case, &cost, rotation::versions(&cost, sampled.varies));
    let versions = *copies.as_ref().unwrap_or(&1);

    let callers = complete.callers() as u64;
    ensure!(callers <= MOST_CALLERS, "`callers` is {MOST_CALLERS} at most");
    ensure!(callers == 1 || case.idle_ns.is_none(), "several `callers` never pause; remove `idle`");
    let input_bytes = cost.held_bytes(versions);
    // The inputs, a reference and an output.
    let shared_bytes = input_bytes.saturating_add(cost.result_bytes.saturating_mul(2));
    let mut memory = Memory { budget: machine::memory_bytes()? / 2, shared_bytes, used: 0 };
    let mut device_input_bytes = input_bytes;
    let mut series = Vec::new();
    for variant in &operator.variants {
        let (side, needs) = (variant.info.side, variant.needs(&complete, &cost, devices));
        for (name, threads) in runs_of(variant, case) {
            let skip = match &needs {
                Err(Skip::Irrelevant) => continue,
                Err(Skip::Because(reason)) => Some(reason.clone()),
                Ok(needs) if callers > 1 && needs.mutates => Some(format!(
                    "{}it changes its data, so it takes one caller",
                    Series::UNAVAILABLE
                )),
                Ok(needs) if callers > 1 => {
                    let each = bytes_per_caller(needs, side, &cost, input_bytes);
                    memory.take(each.saturating_mul(callers + 1)).err()
                }
                Ok(needs) if side == Side::Cpu => memory.take(needs.memory_bytes).err(),
                Ok(needs) => {
                    let transfer_bytes = TRANSFER_BYTES.min(cost.bytes());
                    let bytes = needs
                        .memory_bytes
                        .saturating_add(device_input_bytes)
                        .saturating_add(transfer_bytes);
                    // GPU variants share one copy of the inputs.
                    memory.take(bytes).inspect(|()| device_input_bytes = 0).err()
                }
            };
            for &regime in variant.regimes(&cost, &needs.clone().unwrap_or_default()) {
                let id = SeriesId { variant: name.clone(), side, regime, threads };
                series.push(PlannedSeries { id, skip: skip.clone() });
            }
        }
    }
    let job = peer::job(&operator, &complete, &cost);
    for (name, peer) in case.peers.iter().filter(|(name, _)| case.runs_variant(name)) {
        let (side, skip) =
            peers.plan(name, peer, &job).with_context(|| format!("peer `{name}`"))?;
        let skip =
            skip.or((callers > 1).then(|| format!("{}it takes one caller", Series::UNAVAILABLE)));
        // The inputs as it loads them and as it converts them, and as much again for its result.
        let skip = skip.or_else(|| memory.take(shared_bytes.saturating_add(input_bytes)).err());
        for &regime in Needs::default().regimes(side, &cost) {
            let id = SeriesId { variant: name.clone(), side, regime, threads: job.threads };
            series.push(PlannedSeries { id, skip: skip.clone() });
        }
    }
    ensure!(!series.is_empty(), "none of its `variants` applies to these parameters");
    if let Err(reason) = copies {
        series.iter_mut().for_each(|series| series.skip = Some(reason.to_string()));
    }
    Ok(Plan {
        params: resolved.params,
        complete_params: complete.params,
        cost,
        versions,
        memory_bytes: memory.used,
        series,
    })
}

/// One of several callers. In regimes that prepare, they share nothing.
fn bytes_per_caller(needs: &Needs, side: Side, cost: &Cost, input_bytes: u64) -> u64 {
    let own = needs.memory_bytes.saturating_add(cost.result_bytes).saturating_mul(2);
    let on_device = input_bytes.saturating_add(TRANSFER_BYTES.min(cost.bytes()));
    own.saturating_add(if side == Side::Cpu { 0 } else { on_device })
}

/// The names under which a variant runs in a case, each with its threads.
fn runs_of(variant: &Variant, case: &Case) -> Vec<(String, usize)> {
    let (name, threads) = (&variant.info.name, pools::threads(case.threads));
    let callers = case.callers();
    let mut runs = match variant.info.side {
        Side::Gpu | Side::Hybrid => vec![(name.clone(), threads)],
        Side::Cpu if threads == 1 && callers == 1 => vec![(format!("{name}_1t"), 1)],
        // Each caller has a thread, and no more are left.
        Side::Cpu if threads <= callers => vec![(format!("{name}_mt"), callers)],
        Side::Cpu => vec![(format!("{name}_mt"), threads), (format!("{name}_1t"), callers)],
    };
    let is_left_out = variant.info.by_request && case.variants.is_empty();
    runs.retain(|(run, _)| !is_left_out && (case.runs_variant(name) || case.runs_variant(run)));
    runs
}

/// The variant that a series runs.
pub fn variant_of<'o>(operator: &'o Operator, series: &SeriesId) -> Option<&'o Variant> {
    let name = match series.side {
        Side::Cpu => series.variant.rsplit_once('_')?.0,
        Side::Gpu | Side::Hybrid => &series.variant,
    };
    operator.variants.iter().find(|variant| variant.info.name == name)
}

/// Device memory counts too: on a Mac it is the same memory.
struct Memory {
    budget: u64,
    /// What the first series to fit must bring with it.
    shared_bytes: u64,
    used: u64,
}

impl Memory {
    fn take(&mut self, bytes: u64) -> Result<(), String> {
        let total = self.used.max(self.shared_bytes).saturating_add(bytes);
        if total > self.budget {
            let (total, budget) = (units::bytes(total), units::bytes(self.budget));
            return Err(format!(
                "the case would take {total} of memory; half the machine's is {budget}"
            ));
        }
        self.used = total;
        Ok(())
    }
}
