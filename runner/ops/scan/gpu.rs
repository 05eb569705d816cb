//! `scan` on the GPU. Each part of the column starts from the last sum of the one before.

use anyhow::Result;

use crate::kernels::scan::Scan;
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

pub fn register(op: &mut Operator) {
    op.gpu("reduce_first", "Adds up stretches, then reads them again and scans", Scan::ReduceFirst);
    op.gpu("look_back", "Scans in one pass, adding up earlier tiles' totals", Scan::LookBack);
}

impl GpuVariant for Scan {
    fn needs(&self, _: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        Skip::unless_binds("the heads", (cost.stored_bytes - cost.result_bytes) as usize, limits)?;
        Ok(Needs::memory(cost.result_bytes as usize))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let values = cx.input("values")?;
        let heads = cx.input("heads").ok().map(|heads| heads.whole()).transpose()?;
        let rooms =
            values.parts().iter().enumerate().map(|(at, part)| cx.scratch(("sums", at), part.rows));
        let sums = rooms.collect::<Result<Vec<_>>>()?;
        self.record(cx, values.parts(), heads, &sums)?;
        cx.output("sums", values.dtype(), sums);
        Ok(())
    }
}
