//! The built-in operators.

mod bfs;
mod filter;
mod group_by;
mod hash_join;
pub mod keys;
pub mod knn;
mod l2;
mod numbers;
mod sum;
mod vectors;

use crate::op::Registry;

/// A registry of every built-in op.
pub fn builtin() -> Registry {
    let mut registry = Registry::default();
    sum::register(&mut registry);
    filter::register(&mut registry);
    l2::register(&mut registry);
    hash_join::register(&mut registry);
    group_by::register(&mut registry);
    bfs::register(&mut registry);
    knn::register(&mut registry);
    registry
}
