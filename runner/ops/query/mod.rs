//! `query`: the user's own scan. `results` has a 64-bit integer for each aggregate of `select`.
//!
//! The SQL becomes a [`Program`] of integer steps, in which nulls and decimal places have been
//! spelled out. Variants run it in wrapping arithmetic, and the oracle makes sure that nothing wraps.

mod cpu;
mod fused;
mod gpu;
mod lower;
mod oracle;
mod program;
mod sql;
mod table;

use anyhow::{Result, ensure};

use self::program::Program;
use self::table::Schema;
use crate::data::{Data, Files, decimal};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

pub fn register(registry: &mut Registry) {
    let op = registry.add(Query);
    op.cpu("batches", "A step at a time, over batches that stay in the cache", cpu::Batches);
    op.gpu("fused", "One generated kernel for the whole query", gpu::Fused);
    op.gpu("operators", "A kernel for each step, which writes a whole column", gpu::Operators);
    op.split(&["batches", "fused"], join);
}

/// The halves are [`Program::finish`]ed, which leaves each fold's kind beside it.
fn join(_: &Case, [first, rest]: [&Data; 2], out: &mut Data) -> Result<()> {
    let (kinds, first, rest) =
        (first.slice::<u8>("kinds")?, first.slice("results")?, rest.slice("results")?);
    for (at, result) in out.room("results", first.len()).iter_mut().enumerate() {
        *result = program::Kind::ALL[usize::from(kinds[at])].fold(first[at], rest[at]);
    }
    Ok(())
}

struct Query;

impl Op for Query {
    fn info(&self) -> OpInfo {
        OpInfo::new("query", "Aggregates of the rows that pass a condition, from SQL", "Rows")
            .param("select", ParamKind::Text, "sum(price * discount)", "The aggregates")
            .optional("where", ParamKind::Text, "The condition; left out, every row passes")
            .optional("scales", ParamKind::Text, "The decimal places of columns; files set it")
            .input(
                InputInfo::stored(
                    InputInfo::ANY,
                    InputKind::Numbers,
                    "A column, by its name in the SQL",
                )
                .rows("size"),
            )
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        ensure!(!case.has("scales"), "the decimal places come from files; remove `scales`");
        if let Some(scales) = Schema::of_files(files)?.scales() {
            case.params.insert("scales".into(), scales.as_str().into());
        }
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let (program, size) =
            (Program::compile(case, &Schema::of_files(files)?)?, case.count("size")?);
        // Generated rows are all alike, so a few show whether a value can overflow.
        let tried = if files.is_empty() { size.min(1 << 12) } else { size };
        oracle::evaluate(
            &program,
            &table::inputs(&case.clone().with("size", tried), &program, files)?,
            tried,
        )?;
        let row_bytes: usize = program.columns.iter().map(|column| column.dtype.bytes()).sum();
        let cost =
            Cost::of_map(size * row_bytes, 8 * program.folds.len(), size * program.steps.len());
        Ok(Cost { result_grows: false, ..cost })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        table::inputs(
            case,
            &Program::compile(case, &Schema::of_files(source.files)?)?,
            source.files,
        )
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        oracle::evaluate(
            Program::of(case, inputs.arrays().map(|(name, it)| (name, it.dtype())))?,
            inputs,
            case.count("size")?,
        )
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let program = Program::of(case, inputs.arrays().map(|(name, it)| (name, it.dtype())))?;
        let expected = reference.slice::<i64>("results")?;
        let results = got.slice_of_len::<i64>("results", expected.len())?;
        let mut spelled = Vec::new();
        for (at, (fold, &rows)) in
            program.folds.iter().zip(reference.slice::<u64>("rows")?).enumerate()
        {
            let [result, right] =
                [results[at], expected[at]].map(|it| decimal::spell(it.into(), fold.scale));
            // In SQL, only a count of no rows has a value.
            let is_null = rows == 0 && !fold.is_count;
            let is_free = is_null && fold.kind != program::Kind::Sum;
            ensure!(is_free || result == right, "`{}` is {result}, not {right}", fold.text);
            spelled.push((!is_null).then_some(result));
        }
        Ok(Checked::default().answer("results", spelled))
    }

    fn facts(&self, _: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        let rows = reference.slice::<u64>("rows")?.iter().max().map_or(0, |&rows| rows);
        Ok(Facts::from([("passing_rows".into(), rows.into())]))
    }
}
