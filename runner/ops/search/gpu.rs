//! `search` on the GPU. An index is built once from the keys, and must fit one binding.

use anyhow::Result;

use super::{lookup, only_for_points};
use crate::kernels::hash_table::gpu::{MOST_ROWS, Table};
use crate::kernels::index::fast;
use crate::kernels::index::gpu::{DeviceIndex, DeviceTree, build_fast};
use crate::kernels::sort::gpu::Rows;
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};
use crate::ops::indexed::{answer, shape};

pub fn register(op: &mut Operator) {
    op.gpu("binary", "Binary searches, four to a thread", Search::Binary);
    op.gpu("fast", "A static tree; four lanes read each cache line together", Search::Fast);
    op.gpu("btree", "A B+tree; binary search within each page", Search::Tree);
    op.gpu("hash", "A hash table of two keys to a bucket", Search::Hash);
}

enum Search {
    Binary,
    Fast,
    Tree,
    Hash,
}

impl GpuVariant for Search {
    fn needs(&self, case: &Case, cost: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        let (size, shape) = (case.count("size")?, shape(case)?);
        let (index, beside) = match self {
            Self::Binary => (0, 0),
            Self::Fast => (4 * fast::words(size), 0),
            Self::Tree => (shape.bytes(shape.room(size, 0)), 0),
            Self::Hash => {
                only_for_points(case)?;
                Skip::unless(size <= MOST_ROWS, "the table holds 2^28 keys at most")?;
                (4 * Table::bucket_words(size), 4 * Table::run_words(size))
            }
        };
        Skip::unless_binds("the index", index.max(4 * size), limits)?;
        Ok(Needs::memory(index + beside + cost.result_bytes as usize))
    }

    fn prepare(&self, cx: &mut GpuCx) -> Result<()> {
        let keys = cx.input("keys")?.whole()?;
        match self {
            Self::Binary => Ok(()),
            Self::Fast => {
                let nodes = cx.keep("nodes", fast::words(keys.len()))?;
                build_fast(cx.stream(), keys, &nodes)
            }
            Self::Tree => {
                DeviceTree::new(shape(cx.case)?, keys.len(), 0, |name, words| cx.keep(name, words))?
                    .load(cx.stream(), &Rows::of_keys(keys))
            }
            Self::Hash => {
                Table::new(keys.len(), |name, words| cx.keep(name, words))?.build(cx.stream(), keys)
            }
        }
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let (keys, kept) = (cx.input("keys")?.whole()?, |name, _| cx.kept(name));
        let index = match self {
            Self::Binary => DeviceIndex::Sorted(&Rows::of_keys(keys)),
            Self::Fast => DeviceIndex::Fast { nodes: &cx.kept("nodes")?, keys: keys.len() },
            Self::Tree => {
                DeviceIndex::Tree(&DeviceTree::new(shape(cx.case)?, keys.len(), 0, kept)?)
            }
            Self::Hash => DeviceIndex::Hash(&Table::new(keys.len(), kept)?),
        };
        answer(cx, index, lookup(cx.case)?)
    }
}
