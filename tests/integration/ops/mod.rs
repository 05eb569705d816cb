//! Every variant of every op against its oracle.

mod ann;
mod bfs;
mod external_sort;
mod filter;
mod group_by;
mod harness;
mod hash_join;
mod index_update;
mod knn;
mod l2;
mod query;
mod scan;
mod search;
mod sort;
mod spmv;
mod star_join;
mod sum;
mod tables;
mod top_k;
mod wand;
mod word_count;

/// lavapipe takes its subgroup size from the environment as it loads, so each needs a process.
#[test]
#[cfg(target_os = "linux")]
fn at_other_subgroup_sizes() {
    for (vector_bits, lanes) in [("128", "4"), ("512", "16")] {
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["ops::", "--skip", "at_other_subgroup_sizes"])
            .env("LP_NATIVE_VECTOR_WIDTH", vector_bits)
            .env(harness::ONLY_LANES, lanes)
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && !log.contains("ok. 0 passed"), "{lanes} lanes:\n{log}");
    }
}
