//! What a bench adds to its op: variants of its own, or the op's whole definition.

use super::fault::{Faults, Parsed};
use super::node::{self, Entry, Place};
use super::{custom, kernel, keys, peer};
use crate::model::{Case, CustomOp, OpInfo, Side, VariantInfo};

/// Tables whose files have not been read yet.
#[derive(Default)]
pub struct Declarations {
    kernels: Vec<Entry>,
    peers: Vec<Entry>,
    /// The bench's keys, with the defaults that it lacks, if they define its op.
    pub custom: Option<Vec<Entry>>,
    /// The values of a custom op's own parameters.
    pub params: Vec<Entry>,
}

impl Declarations {
    /// Tells `op` the names that they add. The layers are `--set`, the bench and `[defaults]`.
    pub fn find(op: &mut OpInfo, layers: [&[Entry]; 3], faults: &mut Faults) -> Self {
        let [_, own, defaults] = layers;
        let mut found = Self::default();
        if op.name == CustomOp::NAME {
            let keys = [own, defaults].concat();
            found.params = custom::add_params(op, &keys, faults);
            found.custom = Some(keys);
        }
        if !op.bindings.is_empty() {
            found.kernels = variants(op, "kernels", kernel::EXAMPLE, &layers, faults);
        } else if let Some(kernels) = node::get(own, "kernels").filter(|_| !op.name.is_empty()) {
            faults.add(kernels.place.fault(format!("`{}` takes no declared kernels", op.name)));
        }
        found.peers = variants(op, "peers", peer::EXAMPLE, &layers, faults);
        found
    }

    /// `place` is where the bench starts.
    pub fn read(&self, template: &mut Case, place: &Place, faults: &mut Faults) {
        for Entry { key, node, .. } in &self.kernels {
            let kernel = kernel::read(node, &format!("kernel `{key}`"), faults);
            template.kernels.extend(kernel.map(|kernel| (key.clone(), kernel)));
        }
        for entry in &self.peers {
            template.peers.extend(peer::read(entry, faults).map(|peer| (entry.key.clone(), peer)));
        }
        if let Some(keys) = &self.custom {
            template.custom = custom::read(keys, place, faults).map(Box::new);
            if self.kernels.is_empty() && self.peers.is_empty() {
                let fault = place.fault("this custom op has nothing to measure");
                faults.add(fault.note(format!("for example: {}", kernel::EXAMPLE)));
            }
        }
    }
}

/// The entries of the layers' tables under `key`. Of those with one name, the first counts.
fn variants(
    op: &mut OpInfo,
    key: &str,
    example: &str,
    layers: &[&[Entry]],
    faults: &mut Faults,
) -> Vec<Entry> {
    let (taken, mut found) = (keys::variant_names(op), Vec::new());
    for layer in layers {
        for entry in node::table(layer, key, example, faults) {
            let Some(name) = faults.keep(name(entry)) else { continue };
            if taken.iter().any(|taken| taken == name) {
                let fault = entry.place.fault(format!("`{}` has a variant `{name}`", op.name));
                faults.add(fault.label("give this one another name"));
            } else if node::get(&found, name).is_none() {
                // As a GPU variant's, its name takes no suffix for its threads.
                op.variants.push(VariantInfo {
                    name: name.into(),
                    about: key.into(),
                    side: Side::Gpu,
                    by_request: false,
                });
                found.push(entry.clone());
            }
        }
    }
    found
}

/// Brackets would read as a kernel's settings.
fn name(Entry { key, place, .. }: &Entry) -> Parsed<&str> {
    if !key.is_empty()
        && key.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
    {
        return Ok(key);
    }
    Err(place
        .fault(format!("`{key}` cannot name a variant"))
        .label("use letters, digits, `_` and `-`"))
}
