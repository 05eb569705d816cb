//! The thread pools that calls run in.

use std::collections::hash_map::{Entry, HashMap};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// All the threads that this process may use, or `cap` if that is fewer.
pub fn threads(cap: Option<usize>) -> usize {
    let all = std::thread::available_parallelism().map_or(1, |threads| threads.get());
    cap.map_or(all, |cap| cap.clamp(1, all))
}

#[derive(Default)]
pub struct Pools(HashMap<usize, ThreadPool>);

impl Pools {
    pub fn get(&mut self, threads: usize) -> Result<&ThreadPool> {
        Ok(match self.0.entry(threads) {
            Entry::Occupied(pool) => pool.into_mut(),
            Entry::Vacant(place) => place.insert(build(threads)?),
        })
    }
}

pub fn build(threads: usize) -> Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new()
        .num_threads(threads)
        .start_handler(|_| prefer_fast_cores())
        .build()?)
}

/// A virtual machine's cores each have a speed of their own, so two workers must use the same one.
#[cfg(target_os = "linux")]
pub fn on_last_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let Ok(allowed) = sched_getaffinity(None) else { return work() };
    let mut last = CpuSet::new();
    (0..CpuSet::MAX_CPU).rfind(|&core| allowed.is_set(core)).inspect(|&core| last.set(core));
    // A sandbox may refuse, which only adds noise.
    _ = sched_setaffinity(None, &last);
    let done = work();
    _ = sched_setaffinity(None, &allowed);
    done
}

/// macOS does not let a thread choose its core.
#[cfg(not(target_os = "linux"))]
pub fn on_last_core<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    work()
}

/// A CI service's threads may otherwise be kept to a Mac's efficiency cores.
fn prefer_fast_cores() {
    #[cfg(target_os = "macos")]
    // SAFETY: it takes no pointer, and changes only how the calling thread is scheduled.
    unsafe {
        libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_USER_INTERACTIVE, 0);
    }
}
