//! `l2`: the squared Euclidean distance from every vector to every query.
//!
//! The result is `distances[row * queries + query]`, so it splits by rows as the vectors do.

mod contract;
mod cpu;
#[cfg(feature = "gpu")]
mod gpu;
mod oracle;

use anyhow::Result;

use super::vectors;
use crate::data::{Data, Dtype, Files};
use crate::kernels::distance::{LARGEST_COMPONENT, Shape};
use crate::model::{Case, Checked, Cost, Facts, OpInfo, ParamKind};
use crate::op::{Op, Registry, Source};

pub fn register(registry: &mut Registry) {
    let op = registry.add(L2);
    cpu::register(op);
    contract::register(op);
    #[cfg(feature = "gpu")]
    gpu::register(op);
}

struct L2;

impl Op for L2 {
    fn info(&self) -> OpInfo {
        let about = "Whether generated vectors include copies and near copies of the queries";
        vectors::info("l2", "Squared Euclidean distances from every vector to each query").param(
            "near_duplicates",
            ParamKind::Flag,
            true,
            about,
        )
    }

    fn resolve(&self, case: &mut Case, files: &Files) -> Result<()> {
        vectors::resolve(case, files, LARGEST_COMPONENT)
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let shape = Shape::of(case)?;
        Ok(Cost {
            result_bytes: vectors::bytes(shape.rows, shape.queries, Dtype::F32)?,
            result_grows: true,
            ..vectors::cost(shape, Dtype::F32)?
        })
    }

    fn generate(&self, case: &Case, source: &Source) -> Result<Data> {
        let with_duplicates = case.flag("near_duplicates")?;
        Ok(vectors::inputs(Shape::of(case)?, case.seed, source.files, with_duplicates))
    }

    fn reference(&self, case: &Case, inputs: &Data) -> Result<Data> {
        let (vectors, queries) = (inputs.slice("vectors")?, inputs.slice("queries")?);
        Ok(Data::new().with("distances", oracle::distances(Shape::of(case)?, vectors, queries)))
    }

    fn check(&self, case: &Case, _: &Data, reference: &Data, got: &Data) -> Result<Checked> {
        let (got, expected) = (got.slice("distances")?, reference.slice("distances")?);
        let nearest = oracle::check(Shape::of(case)?, got, expected)?;
        Ok(Checked::default().answer("nearest", nearest))
    }

    fn facts(&self, _: &Case, _: &Data, reference: &Data) -> Result<Facts> {
        Ok(oracle::facts(reference.slice("distances")?))
    }
}
