//! One pass over blocks, each of which needs the total of all those before it.
//!
//! Threads take blocks from a counter and post their totals. Each adds up the totals between its
//! last block and this one, so a block is read from memory once. `common/look_back.wgsl` is the
//! same for the GPU.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// How often a late block's total is asked for, before it is worked out again.
const SPINS: usize = 64;

const POSTED: u64 = 1 << 63;
const RESTARTS: u64 = 1 << 62;

/// What a block hands on to those after it.
#[derive(Clone, Copy, Default)]
pub struct Carry {
    pub sum: u32,
    /// The running total starts again within the block, and `sum` is from there on.
    pub restarts: bool,
}

#[derive(Default)]
pub struct Relay {
    posts: Vec<AtomicU64>,
    next: AtomicUsize,
}

impl Relay {
    pub fn start(&mut self, blocks: usize) -> &Self {
        self.posts.clear();
        self.posts.resize_with(blocks, AtomicU64::default);
        *self.next.get_mut() = 0;
        self
    }

    /// One thread's part. `total_of` is for blocks whose threads are late.
    pub fn runner<F: Fn(usize) -> Carry>(&self, total_of: F) -> Runner<'_, F> {
        Runner { relay: self, total_of, summed: 0, total: 0 }
    }

    fn post(&self, block: usize, carry: Carry) -> Carry {
        let flags = if carry.restarts { POSTED | RESTARTS } else { POSTED };
        self.posts[block].store(flags | u64::from(carry.sum), Relaxed);
        carry
    }
}

pub struct Runner<'a, F> {
    relay: &'a Relay,
    total_of: F,
    /// The blocks before `summed` add up to `total`.
    summed: usize,
    total: u64,
}

impl<F: Fn(usize) -> Carry> Runner<'_, F> {
    /// A block that no other thread gets.
    pub fn take(&self) -> Option<usize> {
        Some(self.relay.next.fetch_add(1, Relaxed)).filter(|&block| block < self.relay.posts.len())
    }

    /// Posts the total of the block that was last taken, and returns that of all before it.
    pub fn hand_on(&mut self, block: usize, own: Carry) -> u64 {
        self.relay.post(block, own);
        for earlier in self.summed..block {
            let carry = self.wait_for(earlier);
            self.total = u64::from(carry.sum) + if carry.restarts { 0 } else { self.total };
        }
        self.summed = block;
        self.total
    }

    /// The thread that took the block may have lost its core, so this does not wait for long.
    fn wait_for(&self, block: usize) -> Carry {
        for _ in 0..SPINS {
            match self.relay.posts[block].load(Relaxed) {
                0 => std::hint::spin_loop(),
                post => return Carry { sum: post as u32, restarts: post & RESTARTS != 0 },
            }
        }
        self.relay.post(block, (self.total_of)(block))
    }
}
