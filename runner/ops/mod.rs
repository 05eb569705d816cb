//! The built-in operators.

mod bfs;
mod filter;
mod group_by;
mod hash_join;
mod index_update;
mod indexed;
pub mod keys;
pub mod knn;
mod l2;
mod numbers;
mod ordered;
mod scan;
mod search;
mod sort;
mod spmv;
mod sum;
mod top_k;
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
    scan::register(&mut registry);
    sort::register(&mut registry);
    top_k::register(&mut registry);
    search::register(&mut registry);
    index_update::register(&mut registry);
    spmv::register(&mut registry);
    registry
}
