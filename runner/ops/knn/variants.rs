//! The shared kernels' two methods, as variants on each side.

use anyhow::Result;

use super::search;
use crate::data::Dtype;
use crate::kernels::neighbours::{Method, Search, cpu};
use crate::model::{Case, Cost, Side};
use crate::op::{CpuCx, CpuVariant, Needs, Operator, Skip};

pub fn register(op: &mut Operator) {
    let methods = [
        (Method::Scan, "Each pair measured directly, and offered to a running selection"),
        (Method::Tiled, "Dot products in register tiles; the best measured again"),
    ];
    for (method, about) in methods {
        op.cpu(method.variant(Side::Cpu), about, method);
    }
    #[cfg(feature = "gpu")]
    for (method, about) in methods {
        op.gpu(method.variant(Side::Gpu), about, method);
    }
}

fn suited_search(method: Method, case: &Case) -> Result<Search, Skip> {
    Some(search(case)?).filter(|search| method.suits(search)).ok_or(Skip::Irrelevant)
}

impl CpuVariant for Method {
    type Prepared = ();
    type Scratch = cpu::Scratch;

    fn needs(&self, case: &Case, _: &Cost) -> Result<Needs, Skip> {
        let search = suited_search(*self, case)?;
        Ok(Needs::memory(cpu::Scratch::bytes(&search, rayon::current_num_threads())))
    }

    fn call(&self, cx: &mut CpuCx, (): &(), scratch: &mut cpu::Scratch) -> Result<()> {
        let search = search(cx.case)?;
        let call = cpu::Call {
            search,
            method: *self,
            vectors: cx.inputs.array("vectors")?,
            queries: cx.inputs.slice("queries")?,
            candidates: search.candidates.map(|_| cx.inputs.slice("candidates")).transpose()?,
        };
        let len = search.shape.queries * search.k;
        let [rows, distances] =
            cx.out.rooms([("rows", Dtype::U32, len), ("distances", Dtype::F32, len)]);
        cpu::run(
            call,
            rayon::current_num_threads(),
            scratch,
            rows.cast_mut(),
            distances.cast_mut(),
        );
        Ok(())
    }
}

#[cfg(feature = "gpu")]
mod on_gpu {
    use super::*;
    use crate::data::Data;
    use crate::kernels::neighbours::{gpu, rows};
    use crate::model::Limits;
    use crate::op::{GpuCx, GpuVariant};

    /// The candidates of all the queries, if they are fewer than the vectors.
    fn gathered_rows(search: &Search) -> Option<usize> {
        Some(search.candidates? * search.shape.queries).filter(|&rows| rows < search.shape.rows)
    }

    impl GpuVariant for Method {
        fn needs(&self, case: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
            let search = suited_search(*self, case)?;
            // One copy on each side.
            let gathered = 2 * gathered_rows(&search).unwrap_or(0) * search.row_bytes();
            Ok(Needs::memory(gpu::scratch_bytes(&search, *self, limits)? + gathered))
        }

        fn gather(&self, case: &Case, inputs: &Data, gathered: &mut Data) -> Result<bool> {
            let gathers = gathered_rows(&search(case)?).is_some();
            if gathers {
                let (vectors, lists) = (inputs.array("vectors")?, inputs.slice("candidates")?);
                rows::gather(vectors, lists, gathered.array_mut("gathered"));
            }
            Ok(gathers)
        }

        fn call(&self, cx: &mut GpuCx) -> Result<()> {
            let (search, gathered) = (search(cx.case)?, cx.has_input("gathered"));
            let call = gpu::Call {
                search,
                method: *self,
                vectors: cx.input(if gathered { "gathered" } else { "vectors" })?,
                queries: cx.input("queries")?.whole()?,
                candidates: search
                    .candidates
                    .map(|_| cx.input("candidates")?.whole())
                    .transpose()?,
                gathered,
            };
            let gpu::Lists { rows, distances } = gpu::record(cx, call)?;
            cx.output("rows", Dtype::U32, [rows]);
            cx.output("distances", Dtype::F32, [distances]);
            Ok(())
        }
    }
}
