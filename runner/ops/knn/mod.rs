//! `knn`: the exact `k` nearest vectors to each query, among all of them or among its candidates.
//!
//! The result is `rows` and `distances`, as [`kernels::neighbours`](crate::kernels::neighbours)
//! lays them out.

mod candidates;
mod contract;
mod oracle;
mod variants;

use anyhow::{Context, Result, ensure};

use super::vectors;
use crate::data::{Array, Data, Dtype, Files, Half};
use crate::kernels::distance::{LARGEST_COMPONENT, Metric, Shape};
use crate::kernels::neighbours::Search;
use crate::model::{Case, Checked, Cost, InputInfo, InputKind, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

pub const NAME: &str = "knn";

pub(super) fn register(registry: &mut Registry) {
    let op = registry.add(Knn);
    variants::register(op);
    contract::register(op);
}

/// What a case, with its defaults, asks for.
pub fn search(case: &Case) -> Result<Search> {
    Ok(Search {
        shape: Shape::of(case)?,
        metric: Metric::from_name(case.text("metric")?).context("there is no such `metric`")?,
        dtype: Dtype::from_name(case.text("type")?).context("there is no such `type`")?,
        k: case.count("k")?,
        candidates: case.has("candidates").then(|| case.count("candidates")).transpose()?,
    })
}

struct Knn;

impl Op for Knn {
    fn info(&self) -> OpInfo {
        let positive = ParamKind::Count { min: 1 };
        let metrics: Vec<_> = Metric::ALL.iter().map(|metric| metric.name()).collect();
        let lists = "The rows to rescore: a line for each query";
        vectors::info(NAME, "The exact nearest vectors to each query")
            .param("k", positive.clone(), 10, "Neighbours for each query, up to 1,024")
            .param("metric", ParamKind::choice(&metrics), "l2", "What is near")
            .param("type", ParamKind::choice(&["f32", "f16"]), "f32", "The vectors' type")
            .optional("candidates", positive, "Rows to rescore for each query; left out, all")
            .input(InputInfo::per_call("candidates", InputKind::Vectors, lists).rows("queries"))
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        if files.get("vectors").is_some_and(|file| file.file_type == "f16") {
            case.params.entry("type".into()).or_insert("f16".into());
        }
        let is_half = case.text("type").is_ok_and(|name| name == "f16");
        vectors::resolve(case, files, if is_half { Half::MAX } else { LARGEST_COMPONENT })?;
        files.get("candidates").map_or(Ok(()), |file| candidates::resolve(case, file))
    }

    fn plan(&self, case: &Case, files: &Files) -> Result<Cost> {
        let search @ Search { shape, dtype, k, .. } = search(case)?;
        search.validate()?;
        let result_bytes = vectors::bytes(shape.queries, 2 * k, Dtype::U32)?;
        let cost = Cost { result_bytes, ..vectors::cost(shape, dtype)? };
        let Some(count) = search.candidates else { return Ok(cost) };
        ensure!(
            count <= shape.rows || files.contains_key("candidates"),
            "{count} different `candidates` cannot be drawn from {} vectors; raise `size`",
            shape.rows
        );
        let list_bytes = vectors::bytes(shape.queries, count, Dtype::U32)?;
        let picked =
            vectors::cost(Shape { rows: shape.queries * count, queries: 1, ..shape }, dtype)?;
        Ok(Cost {
            picked_bytes: Some(picked.stored_bytes),
            per_call_bytes: cost.per_call_bytes + list_bytes,
            flops: picked.flops,
            scattered: true,
            ..cost
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let search = search(case)?;
        let mut inputs = vectors::inputs(search.shape, case.seed, source.files, true);
        if search.dtype == Dtype::F16 {
            let singles = inputs.slice::<f32>("vectors")?;
            let halves = Array::from_fn(singles.len(), |at| Half::from_f32(singles[at]));
            inputs.insert("vectors", halves.into_rows(search.shape.dim));
        }
        Ok(candidates::added(inputs, &search, case.seed, source.files))
    }

    fn generate_call(&self, case: &Case, source: &Source) -> Result<Data> {
        let search = search(case)?;
        let queries = vectors::queries(search.shape, case.seed, source.files);
        let inputs = Data::new().with("queries", queries);
        Ok(candidates::added(inputs, &search, case.seed, source.files))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        Ok(oracle::Oracle::new(search(case)?, inputs)?.reference())
    }

    fn check(&self, case: &Case, inputs: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        oracle::Oracle::new(search(case)?, inputs)?.check(reference, got)
    }
}
