//! How to run a call, judged from a random sample of its keys.

use super::batch::BATCH;
use super::spill::Row;
use super::table::Table;
use crate::kernels::hash::{hash_key, slot_of};

/// Fewer rows do not repay waking a thread. Among many groups a row costs four times as much.
const ROWS_PER_WORKER: usize = 1 << 14;
const MANY_GROUPS: usize = 1 << 13;

/// Beyond these, a worker's own table falls out of the cache, and partitioning is faster.
const MOST_LOCAL_GROUPS: usize = 1 << 16;

/// The most slots that are worth having only to make collisions rare.
const SPARSE_SLOTS: usize = 1 << 15;

pub struct Plan {
    pub rows: usize,
    pub workers: usize,
    /// The rows that a worker takes at a time.
    pub morsel: usize,
    /// An estimate, which is low for skewed keys.
    pub groups: usize,
    /// The size of each worker's table, unless too few rows would find their key in it.
    pub local_slots: Option<usize>,
    pub partition_bits: u32,
}

impl Plan {
    pub const LONGEST_MORSEL: usize = 1 << 16;

    pub fn new(keys: &[u32], table: &mut Table) -> Self {
        let rows = keys.len();
        let sample = Sample::draw(keys, table);
        let groups = sample.likely_groups().min(rows);
        let least_rows = if groups > MANY_GROUPS { ROWS_PER_WORKER / 4 } else { ROWS_PER_WORKER };
        let workers = (rows / least_rows).clamp(1, rayon::current_num_threads());
        let rows_each = rows / workers;
        // With several workers, each one's groups have to be merged again.
        let most_local = MOST_LOCAL_GROUPS.min(if workers > 1 { rows_each / 4 } else { rows });
        let local_slots = if groups <= most_local {
            Some(slots_for(groups, rows_each))
        } else {
            // Frequent keys are still caught, or each would make one partition hold up the rest.
            (sample.distinct < sample.rows * 7 / 8).then(|| slots_for(sample.rows, rows_each))
        };
        // Scattering slows down beyond 256 partitions, so it takes a sure need to have more.
        let partitions = (sample.most_groups(rows) >> 11).min(256).max(groups >> 14);
        let partition_bits = partitions.max(4 * workers).min(1 << 10).next_power_of_two().ilog2();
        let morsel = (rows / (4 * workers)).clamp(least_rows / 2, Self::LONGEST_MORSEL);
        Self { rows, workers, morsel, groups, local_slots, partition_bits }
    }

    pub fn partitions(&self) -> usize {
        1 << self.partition_bits
    }

    #[inline(always)]
    pub fn partition_of(&self, key: u32) -> usize {
        (hash_key(key) >> (32 - self.partition_bits)) as usize
    }

    pub fn merge_slots(&self, groups: usize) -> usize {
        slots_for(groups, self.rows / self.partitions())
    }
}

/// Sparse, where there are rows enough to repay clearing and scanning the empty slots.
fn slots_for(groups: usize, rows: usize) -> usize {
    (groups * 5 / 2).max((groups * 24).min(rows / 4).min(SPARSE_SLOTS)).next_power_of_two()
}

struct Sample {
    rows: usize,
    distinct: usize,
    seen_once: usize,
    seen_twice: usize,
}

impl Sample {
    /// Enough rows to draw some key twice, even if all differ.
    fn draw(keys: &[u32], table: &mut Table) -> Self {
        let rows = (2 * keys.len().isqrt()).min(keys.len());
        table.reset((4 * rows).next_power_of_two(), 0);
        let pick = |draw: usize| keys[slot_of(hash_key(draw as u32), keys.len())];
        for start in (0..rows).step_by(BATCH) {
            let draws = start..rows.min(start + BATCH);
            table.add_batch(draws.map(|draw| Row { key: pick(draw), value: 0i32 }.into()));
        }
        let groups = table.drain();
        let seen = |times| groups.iter().filter(|group| group.count == times).count();
        Self { rows, distinct: groups.len(), seen_once: seen(1), seen_twice: seen(2) }
    }

    /// Chao's estimate: right for equally likely keys, and otherwise a lower bound.
    fn likely_groups(&self) -> usize {
        self.distinct + self.seen_once * self.seen_once / (2 * self.seen_twice + 2)
    }

    /// As if every key that was seen once stood for rows that all differ.
    fn most_groups(&self, rows: usize) -> usize {
        self.distinct + self.seen_once * rows / self.rows.max(1)
    }
}
