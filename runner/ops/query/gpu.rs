//! `query` on the GPU, as one kernel or as one for each step. The host folds the workgroups' totals.

use anyhow::Result;

use super::fused::Stage;
use super::program::{Id, Program, Step};
use crate::gpu::{DeviceArray, Kernel, Slice, Stream, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Skip};

/// Enough to fill the largest GPU.
const MOST_GROUPS: usize = 2048;

/// What a small GPU does well within the time that macOS allows a submit.
const ROWS_PER_SUBMIT: usize = 1 << 26;

/// The rows of a step's column. More would take memory, and fewer would flatter it with a cache.
const OPERATOR_ROWS: usize = 1 << 24;

pub struct Fused;

impl GpuVariant for Fused {
    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let program = Program::of(cx.case, cx.input_types())?;
        let is_column = |step| matches!(step, Step::Column(_));
        let stages = program.fused.get_or_init(|| vec![Stage::new(program, None, is_column)]);
        let is_small = cx.stream().gpu().adapter().unified_memory;
        run(cx, program, stages, if is_small { ROWS_PER_SUBMIT } else { 8 * ROWS_PER_SUBMIT })
    }
}

pub struct Operators;

impl GpuVariant for Operators {
    fn needs(&self, case: &Case, cost: &Cost, _: &Limits) -> Result<Needs, Skip> {
        let size = case.count("size")?;
        let steps = cost.flops as usize / size.max(1);
        Ok(Needs::memory(8 * steps * size.min(OPERATOR_ROWS)))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let program = Program::of(cx.case, cx.input_types())?;
        let stages = program.operators.get_or_init(|| {
            let steps =
                (0..program.steps.len()).filter(|&id| !program.steps[id].operands().is_empty());
            let is_stored = |step| !matches!(step, Step::Constant(_));
            steps
                .map(Some)
                .chain([None])
                .map(|store| Stage::new(program, store, is_stored))
                .collect()
        });
        let fitting = 1 << (cx.limits().binding_bytes / 8).ilog2();
        run(cx, program, stages, OPERATOR_ROWS.min(fitting))
    }
}

fn run(cx: &mut GpuCx, program: &Program, stages: &[Stage], most_rows: usize) -> Result<()> {
    let columns =
        program.columns.iter().map(|it| cx.input(&it.name)).collect::<Result<Vec<_>>>()?;
    let chunks = DeviceArray::aligned_chunks(&columns, most_rows);
    let (words, count) = (2 * program.folds.len(), chunks[0].len().max(1));
    let room = Stream::READ_WORDS.min(cx.limits().binding_bytes as usize / 4);
    let most_groups = cx.stream().full_grid(MOST_GROUPS).min(room / (words * count)).max(1);
    let partials = cx.scratch("partials", count * most_groups * words)?;
    let mut slots = 0;
    for (index, chunk) in chunks[0].iter().enumerate() {
        if index > 0 {
            cx.stream().flush()?;
        }
        let groups = chunk.rows.div_ceil(4 * THREADS).min(most_groups);
        let mut column = |id: Id| match program.steps[id] {
            Step::Column(at) => Ok(chunks[at][index].slice.clone()),
            _ => cx.scratch(("column", id), chunk.rows * (1 + usize::from(program.is_wide[id]))),
        };
        let bound = stages.iter().map(|stage| {
            let ids = stage.loads.iter().chain(&stage.store);
            ids.map(|&id| Ok((format!("column{id}"), column(id)?)))
                .collect::<Result<Vec<(_, Slice)>>>()
        });
        for (stage, bound) in stages.iter().zip(bound.collect::<Result<Vec<_>>>()?) {
            let bindings: Vec<_> = bound
                .iter()
                .map(|(name, it)| (&**name, it))
                .chain([("partials", &partials)])
                .collect();
            cx.dispatch(
                &Kernel::builtin(stage.source, "scan"),
                &bindings,
                &[chunk.rows as u32, slots as u32],
                groups,
            )?;
        }
        slots += groups;
    }
    let mut totals = program.starts();
    for group in cx.read(&partials.words(0..slots * words))?.chunks(words) {
        program.merge(
            &mut totals,
            group.as_chunks::<2>().0.iter().map(|&words| bytemuck::cast(words)),
        );
    }
    program.finish(&totals, cx.out);
    Ok(())
}

#[cfg(test)]
mod tests {
    use naga::back::msl;
    use naga::valid::{ValidationFlags, Validator};

    use super::super::table::Schema;
    use super::*;

    #[test]
    fn generated_kernels_suit_metal() {
        let case = Case::new("query")
            .with(
                "select",
                "sum(price * (100 - discount)), min(case when tax > 2 then -tax end), count(*)",
            )
            .with("where", "price * tax <> 5000000000 or quantity in (1, 2)");
        let program =
            Program::compile(&case, &Schema::of_files(&Default::default()).unwrap()).unwrap();
        for store in [None, Some(program.folds[0].value), Some(program.folds[0].taken)] {
            let stage = Stage::new(&program, store, |step| matches!(step, Step::Column(_)));
            let wgsl = crate::gpu::shader::expand(stage.source, &["subgroups"]).unwrap();
            let module = naga::front::wgsl::parse_str(&wgsl).unwrap();
            let info = Validator::new(ValidationFlags::all(), msl::supported_capabilities())
                .validate(&module)
                .unwrap();
            let options = msl::Options { lang_version: (3, 0), ..Default::default() };
            let (_, translation) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(translation.entry_point_names.iter().all(Result::is_ok));
        }
    }
}
