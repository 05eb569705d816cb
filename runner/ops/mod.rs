//! The built-in operators.

mod ann;
mod bfs;
mod external_sort;
mod filter;
mod group_by;
mod groups;
mod hash_join;
mod index_update;
mod indexed;
pub mod keys;
pub mod knn;
mod l2;
mod numbers;
mod ordered;
#[cfg(feature = "cli")]
mod query;
mod scan;
mod search;
mod sort;
mod spmv;
mod star_join;
mod sum;
mod text;
mod top_k;
mod vectors;
mod wand;
mod word_count;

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
    #[cfg(feature = "cli")]
    query::register(&mut registry);
    star_join::register(&mut registry);
    wand::register(&mut registry);
    ann::register(&mut registry);
    word_count::register(&mut registry);
    external_sort::register(&mut registry);
    registry
}
