//! The ways in which a GPU finds each probe row's matches, for `probe.wgsl` to write out.

use anyhow::Result;

use crate::gpu::{Kernel, Part, Slice, striding_groups};
use crate::kernels::hash_table::gpu::{State, Table};
use crate::kernels::index::gpu::{DeviceIndex, build_fast};
use crate::kernels::index::{Lookup, fast};
use crate::kernels::sort::gpu::{Rows, Sorter};
use crate::op::GpuCx;

const DESCRIBE: Kernel =
    Kernel::builtin(include_str!("../../../shaders/hash_join/sorted.wgsl"), "describe");

/// What a small GPU does well within the time that macOS allows a submit.
const PROBES_PER_SUBMIT: usize = 1 << 25;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Hash,
    /// The probes go in the order of their buckets.
    Radix,
    SortMerge,
    /// The probes search a tree over the sorted build side.
    Indexed,
}

pub struct Matcher {
    /// After a sort, its `buckets` are a payload for each place in the sorted build side.
    pub table: Table,
    /// Keys, or places in the sorted build side.
    pub probes: Vec<Part>,
    /// Their row numbers, if they are not in order.
    pub probe_rows: Option<Slice>,
    pub defines: &'static [&'static str],
}

impl Method {
    /// The bytes of its largest buffer that cannot be split, and of all its buffers.
    pub fn bytes(self, build: usize, probes: usize) -> (usize, usize) {
        let (buckets, runs) = (Table::bucket_words(build), Table::run_words(build));
        let (largest, all) = match self {
            Self::Hash => (buckets, buckets + runs),
            Self::Radix => (buckets.max(probes), buckets + runs + 2 * probes),
            Self::SortMerge => ((2 * build).max(probes), 7 * build + 5 * probes),
            Self::Indexed => ((2 * build + 64).max(probes), 9 * build + probes),
        };
        (4 * largest, 4 * all)
    }

    pub fn prepare(self, cx: &mut GpuCx) -> Result<Matcher> {
        let (build, probe) = (cx.input("build")?.whole()?, cx.input("probe")?);
        if let Self::Hash | Self::Radix = self {
            let table = Table::new(build.len(), |name, words| cx.scratch(name, words))?;
            table.build(cx.stream(), build)?;
            if self == Self::Hash {
                let probes = probe.chunks(PROBES_PER_SUBMIT).collect();
                return Ok(Matcher { table, probes, probe_rows: None, defines: &[] });
            }
            let dealt = Rows::pairs(cx, ["probe keys", "probe rows"], probe.rows())?;
            Sorter::default().partition(cx, &Rows::of_keys(probe.whole()?), &dealt)?;
            return Ok(Matcher::new(table, &dealt.keys, dealt.payloads, &["reordered"]));
        }
        let (sorted, table) = sort_build(cx, build)?;
        let (probe, places) = (probe.whole()?, cx.scratch("places", probe.rows())?);
        if self == Self::Indexed {
            let nodes = &cx.scratch("nodes", fast::words(build.len()))?;
            build_fast(cx.stream(), &sorted.keys, nodes)?;
            let index = DeviceIndex::Fast { nodes, keys: build.len() };
            index.look_up(cx.stream(), Lookup::Point, probe, &places)?;
            return Ok(Matcher::new(table, &places, None, &["located"]));
        }
        let probes = Rows::pairs(cx, ["probe keys", "probe rows"], probe.len())?;
        Sorter::default().sort(cx, &Rows::of_keys(probe), &probes)?;
        Sorter::default().match_up(cx, [&sorted, &probes], &places)?;
        Ok(Matcher::new(table, &places, probes.payloads, &["located", "reordered"]))
    }
}

impl Matcher {
    fn new(
        table: Table,
        probes: &Slice,
        probe_rows: Option<Slice>,
        defines: &'static [&'static str],
    ) -> Self {
        let part = |first_row: usize| {
            let slice = probes.words(first_row..probes.len().min(first_row + PROBES_PER_SUBMIT));
            Part { first_row, rows: slice.len(), slice }
        };
        let probes = (0..probes.len()).step_by(PROBES_PER_SUBMIT).map(part).collect();
        Self { table, probes, probe_rows, defines }
    }
}

fn sort_build(cx: &mut GpuCx, build: &Slice) -> Result<(Rows, Table)> {
    let (rows, sorted) = (build.len(), Rows::pairs(cx, ["build keys", "build rows"], build.len())?);
    Sorter::default().sort(cx, &Rows::of_keys(build), &sorted)?;
    let (buckets, runs) = (cx.scratch("payloads", rows)?, cx.scratch("runs", 2 * rows)?);
    let state = cx.scratch("state", size_of::<State>() / 4)?;
    cx.fill(&state, 0)?;
    let bindings = [
        ("keys", &sorted.keys),
        ("build_rows", sorted.payloads()),
        ("payloads", &buckets),
        ("runs", &runs),
        ("state", &state),
    ];
    cx.dispatch(&DESCRIBE, &bindings, &(rows as u32), striding_groups(rows))?;
    Ok((sorted, Table { bits: 0, buckets, runs, state }))
}
