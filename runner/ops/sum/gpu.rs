//! `sum` on the GPU: a partial sum for each workgroup, which the host adds up.

use anyhow::Result;

use super::contract::{add_floats, add_integers};
use crate::data::Dtype;
use crate::gpu::{Kernel, THREADS};
use crate::model::{Case, Cost, Limits};
use crate::op::{GpuCx, GpuVariant, Needs, Operator, Skip};

const SUM: Kernel = Kernel::builtin(include_str!("../../../shaders/sum/sum.wgsl"), "sum");

/// Four `vec4` loads a thread.
const WORDS_PER_GROUP: usize = THREADS * 16;

/// Enough to fill the largest GPU, and few enough to read back at once.
const MOST_GROUPS: usize = 2048;

pub fn register(op: &mut Operator) {
    op.gpu(
        "workgroup",
        "Coalesced vector loads; a tree in workgroup memory",
        Reduce { subgroups: false },
    );
    op.gpu("subgroup", "Coalesced vector loads; subgroup shuffles", Reduce { subgroups: true });
}

struct Reduce {
    subgroups: bool,
}

impl GpuVariant for Reduce {
    fn needs(&self, _: &Case, _: &Cost, limits: &Limits) -> Result<Needs, Skip> {
        if self.subgroups {
            Skip::unless_subgroups(limits)?;
        }
        Ok(Needs::default())
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        let values = cx.input("values")?;
        let (kernel, partial_words) = match values.dtype() {
            Dtype::F32 => (SUM, 1),
            Dtype::I32 => (SUM.define(&["integers"]), 2),
            _ => (SUM.define(&["integers", "wide_values"]), 2),
        };
        let kernel = if self.subgroups { kernel } else { kernel.without_subgroups() };
        // Parts share the grid, so that the partial sums always fit one read.
        let most_groups =
            cx.stream().full_grid(MOST_GROUPS).div_ceil(values.parts().len().div_ceil(16));
        let groups = |words: usize| words.div_ceil(WORDS_PER_GROUP).clamp(1, most_groups);
        let slots: usize = values.parts().iter().map(|part| groups(part.slice.len())).sum();
        let partials = cx.scratch("partials", slots * partial_words)?;
        let mut first_slot = 0;
        for part in values.parts() {
            let (words, bindings) =
                (part.slice.len(), [("values", &part.slice), ("partials", &partials)]);
            cx.dispatch(&kernel, &bindings, &[words as u32, first_slot as u32], groups(words))?;
            first_slot += groups(words);
        }
        let add = if values.dtype() == Dtype::F32 { add_floats } else { add_integers };
        cx.read_into_out(&partials, add)
    }
}
