//! `spmv`: `y = A x`, in `f32`, for a sparse matrix stored as `offsets`, `columns` and `values`.
//!
//! A sum depends on its order, so each row gets a tolerance, and a second check on whole numbers.

mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod matrix;

use anyhow::{Result, bail, ensure};
use rand::RngExt;

use self::matrix::Csr;
use crate::data::{Array, Data, Files, generate};
use crate::model::{Case, Checked, Cost, Facts, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

/// Offsets have 32 bits, and some kernels count rows and entries together.
const MOST_ROWS_AND_ENTRIES: usize = 1 << 31;

pub fn register(registry: &mut Registry) {
    let op = registry.add(Spmv);
    op.cpu("rows", "Products in long stretches, then added up by row", cpu::multiply);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

fn with_x(matrix: Data, columns: usize) -> Data {
    matrix.with("x", Array::from_fn(columns, |column| (column % 10 + 1) as f32))
}

/// Each row's sum, and how far from it a variant's may be, for a `slack` of 1.
fn products(inputs: &Data, slack: f64) -> Result<Data> {
    let (matrix, x) = (Csr::of(inputs)?, inputs.slice::<f32>("x")?);
    let terms = |row: usize| {
        let term =
            |at: usize| f64::from(matrix.values[at]) * f64::from(x[matrix.columns[at] as usize]);
        matrix.entries(row).map(term)
    };
    let magnitudes = Array::from_fn(matrix.rows(), |row| terms(row).map(f64::abs).sum::<f64>());
    let magnitudes = magnitudes.cast::<f64>();
    if let Some(row) = magnitudes.iter().position(|&sum| sum > f32::MAX.into()) {
        bail!("row {} could add up to more than f32 holds", row + 1);
    }
    // Rounding grows with the root of a row's length. A GPU may flush the least values to zero.
    let tolerance = |row: usize| {
        let len = matrix.entries(row).len() as f64;
        slack
            * (1e-6 * (4.0 + len.sqrt()) * magnitudes[row]
                + 20.0 * len * f64::from(f32::MIN_POSITIVE))
    };
    Ok(Data::new()
        .with("y", Array::from_fn(matrix.rows(), |row| terms(row).sum::<f64>()))
        .with("tolerance", Array::from_fn(matrix.rows(), tolerance)))
}

struct Spmv;

impl Op for Spmv {
    fn info(&self) -> OpInfo {
        let (count, lengths) =
            (|min| ParamKind::Count { min }, ParamKind::choice(&["ragged", "even"]));
        OpInfo::new("spmv", "A sparse matrix times a vector", "Rows")
            .param("per_row", count(0), 16, "The mean number of entries in a row")
            .param("lengths", lengths, "ragged", "Whether a few rows are far longer than the rest")
            .optional("band", count(1), "The columns near the diagonal that a row draws from")
            .input(InputInfo::stored("matrix", InputKind::Matrix, "A Matrix Market file"))
            .input(InputInfo::per_call("x", InputKind::Numbers, "The vector"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        let Some(file) = files.get("matrix") else {
            ensure!(
                files.is_empty(),
                "`x` is a file, so `matrix` must be too; add `inputs.matrix`"
            );
            return Ok(());
        };
        for name in ["size", "per_row", "lengths", "band"] {
            ensure!(!case.has(name), "`{name}` shapes generated matrices, not files; remove it");
        }
        let [rows, columns] = file.dimensions;
        case.params.insert("size".into(), rows.into());
        if let Some(x) = files.get("x").filter(|x| x.array.len() != columns) {
            bail!(
                "{} has {} values, but {} has {columns} columns",
                x.origin,
                x.array.len(),
                file.origin
            );
        }
        Ok(())
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let rows = case.count("size")?;
        let (columns, entries) = match files.get("matrix") {
            Some(file) => (file.dimensions[1], file.array.rows()),
            None => (rows, rows.saturating_mul(case.count("per_row")?)),
        };
        let steps = rows.max(columns).saturating_add(entries);
        ensure!(steps <= MOST_ROWS_AND_ENTRIES, "rows and entries together are 2^31 at most");
        Ok(Cost {
            per_call_bytes: 4 * columns as u64,
            scattered: !case.has("band"),
            ..Cost::of_map(4 * (rows + 1) + 8 * entries, 4 * rows, 2 * entries)
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let mut inputs = match source.files.get("matrix") {
            Some(file) => with_x(matrix::from_file(file), file.dimensions[1]),
            None => with_x(matrix::generated(case)?, case.count("size")?),
        };
        if let Some(x) = source.files.get("x") {
            inputs.insert("x", super::numbers::convert(x, crate::data::Dtype::F32)?);
        }
        Ok(inputs)
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        products(inputs, 1.0)
    }

    fn check(&self, _: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let expected = reference.slice::<f64>("y")?;
        let y = got.slice_of_len::<f32>("y", expected.len())?;
        let (mut sum, mut magnitudes, mut squares, mut largest) = (0.0, 0.0, 0.0, 0);
        for (row, (&right, &tolerance)) in
            expected.iter().zip(reference.slice::<f64>("tolerance")?).enumerate()
        {
            let value = f64::from(y[row]);
            ensure!(
                (value - right).abs() <= tolerance,
                "y[{row}] is {value}, not {right} ± {tolerance:.1e}"
            );
            (sum, magnitudes, squares) =
                (sum + value, magnitudes + value.abs(), squares + value * value);
            largest = if y[row].abs() > y[largest].abs() { row } else { largest };
        }
        Ok(Checked::default()
            .answer("sum", sum)
            .answer("abs_sum", magnitudes)
            .answer("norm", f64::sqrt(squares))
            .answer("first", &y[..y.len().min(3)])
            .answer("largest_row", largest))
    }

    fn facts(&self, _: &Case, inputs: &Data, _: &Data) -> Result<Facts> {
        let matrix = Csr::of(inputs)?;
        let longest = (0..matrix.rows()).map(|row| matrix.entries(row).len()).max().unwrap_or(0);
        Ok(Facts::from([
            ("entries".into(), matrix.values.len().into()),
            ("longest_row".into(), longest.into()),
        ]))
    }

    /// A tolerance passes a long row that has lost an entry. Small whole numbers add up exactly.
    fn exact_inputs(&self, case: &Case) -> Result<Option<(Data, Data)>> {
        if !case.files.is_empty() {
            return Ok(None);
        }
        let mut inputs = with_x(matrix::generated(case)?, case.count("size")?);
        let signs = generate::random(inputs.array("values")?.len(), case.seed, |rng| {
            if rng.random() { 1f32 } else { -1.0 }
        });
        inputs.insert("values", signs);
        let reference = products(&inputs, 0.0)?;
        Ok(Some((inputs, reference)))
    }
}
