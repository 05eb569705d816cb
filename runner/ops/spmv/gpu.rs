//! `spmv` on the GPU. Each of the matrix's arrays must fit one binding.

use anyhow::Result;

use crate::data::Dtype;
use crate::gpu::{Kernel, MAX_GROUPS, Slice, THREADS, striding_groups};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const BY_ROW: Kernel =
    Kernel::builtin(include_str!("../../../shaders/spmv/by_row.wgsl"), "multiply");
const BALANCED: &str = include_str!("../../../shaders/spmv/balanced.wgsl");
const DIVIDE: Kernel = Kernel::builtin(BALANCED, "divide");
const MULTIPLY: Kernel = Kernel::builtin(BALANCED, "multiply");
const MEND: Kernel = Kernel::builtin(BALANCED, "mend");

/// As in the shader.
const TILE: usize = 7 * THREADS;

pub fn register(op: &mut Operator) {
    op.gpu("by_row", "A team of lanes for each row", Spmv::ByRow);
    op.gpu("balanced", "Tiles of equal work, added up by a segmented scan", Spmv::Balanced);
}

enum Spmv {
    ByRow,
    Balanced,
}

/// The rows, the entries and the tiles.
fn sizes(cx: &GpuCx) -> Result<[usize; 3]> {
    let (rows, entries) = (cx.input("offsets")?.rows() - 1, cx.input("values")?.rows());
    Ok([rows, entries, (rows + entries).div_ceil(TILE)])
}

impl GpuVariant for Spmv {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let offsets = 4 * (case.count("size")? + 1);
        let values = (cost.stored_bytes as usize - offsets) / 2;
        Skip::unless_binds(
            "an array",
            offsets.max(values).max(cost.per_call_bytes as usize),
            limits,
        )?;
        Ok(Needs::memory(offsets + 2 * (offsets + values) / TILE))
    }

    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        let Self::Balanced = self else { return Ok(()) };
        let sizes @ [.., tiles] = sizes(cx)?;
        let bindings = [
            ("offsets", cx.input("offsets")?.whole()?),
            ("divided", &cx.keep("tile_rows", tiles + 1)?),
        ];
        cx.dispatch(&DIVIDE, &bindings, &sizes.map(|size| size as u32), striding_groups(tiles + 1))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let sizes @ [rows, entries, tiles] = sizes(cx)?;
        let y = cx.scratch("y", rows)?;
        let mut bindings: Vec<(&str, &Slice)> = vec![("y", &y)];
        for name in ["offsets", "columns", "values", "x"] {
            bindings.push((name, cx.input(name)?.whole()?));
        }
        if let Self::ByRow = self {
            // A lane has four loads in flight.
            let team = (entries / rows.max(1)).div_ceil(4).next_power_of_two().clamp(4, 32);
            let kernel = BY_ROW.constant("TEAM", team as u32);
            cx.dispatch(&kernel, &bindings, &(rows as u32), striding_groups(rows * team))?;
        } else {
            let (tile_rows, unfinished) = (cx.kept("tile_rows")?, cx.scratch("unfinished", tiles)?);
            let bindings =
                [&bindings[..], &[("tile_rows", &tile_rows), ("unfinished", &unfinished)]].concat();
            let params = sizes.map(|size| size as u32);
            cx.dispatch(&MULTIPLY, &bindings, &params, tiles.min(MAX_GROUPS / 4))?;
            cx.dispatch(&MEND, &bindings, &params, striding_groups(tiles.saturating_sub(1)))?;
        }
        cx.output("y", Dtype::F32, [y]);
        Ok(())
    }
}
