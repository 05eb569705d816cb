//! Tiny ops that stretch the traits: one mutates, one is approximate, one is backed by a file, and
//! one has prepared and per-call inputs for several callers.

use anyhow::{Result, ensure};
use breakeven::data::{Array, Data, Dtype, Files, generate};
use breakeven::gpu::{Kernel, THREADS};
use breakeven::model::{Case, Checked, Cost, InputInfo, InputKind, Limits, OpInfo};
use breakeven::op::{CpuCx, CpuVariant, GpuCx, GpuVariant, Needs, Op, Registry, Skip, Source};

const SHADER: &str = include_str!("ops.wgsl");
const DOUBLE: Kernel = Kernel::new(SHADER, "double_in_place");
const GATHER: Kernel = Kernel::new(SHADER, "gather");

pub fn registry() -> Registry {
    let mut registry = breakeven::ops::builtin();
    registry.add(Double).cpu("in_place", "", InPlace).gpu("kernel", "", InPlace);
    registry.add(Mean).cpu("sampled", "", sampled_mean);
    registry.add(Lines).cpu("streamed", "", count_lines);
    registry.add(Lookup).cpu("table", "", DoubledTable).gpu("kernel", "", DoubledTable);
    registry
}

fn column_info(name: &str) -> OpInfo {
    OpInfo::new(name, "", "Values")
        .input(InputInfo::stored("values", InputKind::Keys, "").rows("size"))
}

fn column_cost(case: &Case) -> Result<Cost> {
    let bytes = case.count("size")? as u64 * 4;
    Ok(Cost { stored_bytes: bytes, result_bytes: bytes, result_grows: true, ..Cost::default() })
}

fn column(case: &Case) -> Result<Data> {
    let value = |row| (generate::mix(case.seed ^ row as u64) % 1000) as u32 + 1;
    Ok(Data::new().with("values", Array::from_fn(case.count("size")?, value)))
}

fn check_equal(reference: &Data, got: &Data) -> Result<Checked> {
    let result = got.slice::<u32>("result")?;
    ensure!(result == reference.slice::<u32>("result")?, "the results differ");
    Ok(Checked::default().answer("rows", result.len()))
}

/// Doubles a column where it lies, so that a call without a reset would be wrong.
struct Double;

impl Op for Double {
    fn info(&self) -> OpInfo {
        column_info("double")
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        column_cost(case)
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        column(case)
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let values = inputs.slice::<u32>("values")?;
        Ok(Data::new().with("result", Array::from_fn(values.len(), |row| values[row] * 2)))
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        check_equal(reference, got)
    }
}

struct InPlace;

impl CpuVariant for InPlace {
    type Prepared = ();
    /// Empty unless a reset has filled it.
    type Scratch = Vec<u32>;

    fn needs(&self, _: &Case, _: &Cost) -> Result<Needs, Skip> {
        Ok(Needs { mutates: true, ..Needs::default() })
    }

    fn reset(&self, cx: &mut CpuCx, column: &mut Vec<u32>) -> Result<()> {
        // Far longer than a call, to show whether it is on the clock.
        std::thread::sleep(std::time::Duration::from_millis(2));
        cx.inputs.slice("values")?.clone_into(column);
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, (): &(), column: &mut Vec<u32>) -> Result<()> {
        ensure!(!column.is_empty(), "called without a reset");
        let result = cx.out.room("result", column.len());
        result.iter_mut().zip(column.drain(..)).for_each(|(slot, value)| *slot = value * 2);
        Ok(())
    }
}

impl GpuVariant for InPlace {
    fn needs(&self, _: &Case, _: &Cost, _: &Limits) -> Result<Needs, Skip> {
        Ok(Needs { mutates: true, ..Needs::default() })
    }

    fn reset(&self, cx: &mut GpuCx) -> Result<()> {
        let values = cx.input("values")?.whole()?;
        let column = cx.scratch("column", values.len())?;
        cx.stream().copy(values, &column);
        Ok(())
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let rows = cx.input("values")?.rows();
        let column = cx.scratch("column", rows)?;
        cx.dispatch(&DOUBLE, &[("column", &column)], &(rows as u32), rows.div_ceil(THREADS))?;
        cx.output("result", Dtype::U32, [column]);
        Ok(())
    }
}

/// A mean that may be a tenth off.
struct Mean;

impl Op for Mean {
    fn info(&self) -> OpInfo {
        column_info("mean")
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        column_cost(case)
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        column(case)
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        Ok(Data::new().with("mean", Array::from_slice(&[mean(inputs.slice("values")?, 1)])))
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let mean = got.scalar::<f64>("mean")?;
        let error = (mean / reference.scalar::<f64>("mean")? - 1.0).abs();
        ensure!(error < 0.1, "the mean is off by {error}");
        Ok(Checked::default().answer("mean", mean).metric("error", error))
    }
}

fn mean(values: &[u32], step: usize) -> f64 {
    let sampled = values.iter().step_by(step).map(|&value| f64::from(value));
    sampled.sum::<f64>() / values.len().div_ceil(step) as f64
}

fn sampled_mean(cx: &mut CpuCx) -> Result<()> {
    cx.out.set_scalar("mean", mean(cx.inputs.slice("values")?, 3));
    Ok(())
}

/// Counts the lines of a file that is never an array.
struct Lines;

impl Op for Lines {
    fn info(&self) -> OpInfo {
        OpInfo::new("lines", "", "Lines").input(InputInfo::stored("text", InputKind::Path, ""))
    }

    fn resolve(&self, case: &mut Case, _: &Files) -> Result<()> {
        case.params.entry("size".into()).or_insert(0.into());
        Ok(())
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        column_cost(case)
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        if let Some(file) = case.files.get("text") {
            return Ok(Data::new().with("text", file.paths[0].clone()));
        }
        let path = source.scratch.join("text");
        std::fs::write(&path, "abc\n".repeat(case.count("size")?))?;
        Ok(Data::new().with("text", path))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let lines = std::fs::read_to_string(inputs.file("text")?)?.lines().count();
        Ok(Data::new().with("lines", Array::from_slice(&[lines as u64])))
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let lines = got.scalar::<u64>("lines")?;
        ensure!(lines == reference.scalar::<u64>("lines")?, "{lines} is the wrong count");
        Ok(Checked::default().answer("lines", lines))
    }
}

fn count_lines(cx: &mut CpuCx) -> Result<()> {
    use std::io::BufRead;
    cx.phase("read");
    let reader = std::io::BufReader::new(std::fs::File::open(cx.inputs.file("text")?)?);
    cx.out.set_scalar("lines", reader.split(b'\n').count() as u64);
    Ok(())
}

/// Twice the values at the rows that each call brings.
struct Lookup;

impl Op for Lookup {
    fn info(&self) -> OpInfo {
        column_info("lookup").input(InputInfo::per_call("rows", InputKind::Keys, ""))
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        column_cost(case)
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        let size = case.count("size")?;
        Ok(column(case)?
            .with("rows", generate::random(size, case.seed, generate::ranks(size, 0.0)?)))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let (values, rows) = (inputs.slice::<u32>("values")?, inputs.slice::<u32>("rows")?);
        Ok(Data::new()
            .with("result", Array::from_fn(rows.len(), |at| values[rows[at] as usize] * 2)))
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        check_equal(reference, got)
    }
}

struct DoubledTable;

impl CpuVariant for DoubledTable {
    type Prepared = Vec<u32>;
    type Scratch = ();

    fn needs(&self, _: &Case, _: &Cost) -> Result<Needs, Skip> {
        Ok(Needs { prepares: true, ..Needs::default() })
    }

    fn prepare(&self, cx: &mut CpuCx, table: &mut Vec<u32>) -> Result<()> {
        *table = cx.inputs.slice::<u32>("values")?.iter().map(|value| value * 2).collect();
        Ok(())
    }

    fn call(&self, cx: &mut CpuCx, table: &Vec<u32>, (): &mut ()) -> Result<()> {
        let rows = cx.inputs.slice::<u32>("rows")?;
        let result = cx.out.room("result", rows.len());
        result.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = table[row as usize]);
        Ok(())
    }
}

impl GpuVariant for DoubledTable {
    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        let values = cx.input("values")?.whole()?;
        let (table, rows) = (cx.keep("table", values.len())?, values.len());
        cx.stream().copy(values, &table);
        cx.dispatch(&DOUBLE, &[("column", &table)], &(rows as u32), rows.div_ceil(THREADS))
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (table, rows) = (cx.kept("table")?, cx.input("rows")?.whole()?);
        let column = cx.scratch("column", rows.len())?;
        let bindings = [("table", &table), ("rows", rows), ("column", &column)];
        cx.dispatch(&GATHER, &bindings, &(rows.len() as u32), rows.len().div_ceil(THREADS))?;
        cx.output("result", Dtype::U32, [column]);
        Ok(())
    }
}
