//! Cutting work up for the threads of the current pool.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

/// About what it costs a thread to fall asleep and be woken.
const SPIN: Duration = Duration::from_micros(100);

/// The length of chunks that keep every thread busy, though some cores are slower than others.
/// It is at least `least`, the shortest that repays a task, and a multiple of 64.
pub fn chunk_len(len: usize, least: usize) -> usize {
    let tasks = match rayon::current_num_threads() {
        1 => 1,
        threads => threads * 8,
    };
    len.div_ceil(tasks).max(least).max(1).next_multiple_of(64)
}

pub fn copy<T: Copy + Send + Sync>(source: &[T], target: &mut [T]) {
    let chunk = chunk_len(source.len(), (1 << 17) / size_of::<T>());
    target
        .par_chunks_mut(chunk)
        .zip(source.par_chunks(chunk))
        .for_each(|(to, from)| to.copy_from_slice(from));
}

/// Does `work` on all `items` at once, on the first in the calling thread.
///
/// A parallel iterator would put a caller from outside the pool to sleep, and waking it can take
/// longer than a short call's work.
pub fn together<T: Send>(mut items: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
    let Some(first) = items.next() else { return };
    let (pending, work) = (&AtomicUsize::new(0), &work);
    rayon::in_place_scope(|scope| {
        for item in items {
            pending.fetch_add(1, Ordering::Relaxed);
            scope.spawn(move |_| {
                work(item);
                pending.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work(first);
        // One of the pool's own threads takes on what is pending instead.
        if rayon::current_thread_index().is_none() {
            let start = Instant::now();
            while pending.load(Ordering::Relaxed) > 0 && start.elapsed() < SPIN {
                std::hint::spin_loop();
            }
        }
    });
}
