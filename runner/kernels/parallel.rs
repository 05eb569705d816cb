//! Cutting work up for the threads of the current pool.

/// The length of chunks that keep every thread busy, though some cores are slower than others.
/// It is at least `least`, the shortest that repays a task, and a multiple of 64.
pub fn chunk_len(len: usize, least: usize) -> usize {
    let tasks = match rayon::current_num_threads() {
        1 => 1,
        threads => threads * 8,
    };
    len.div_ceil(tasks).max(least).max(1).next_multiple_of(64)
}
