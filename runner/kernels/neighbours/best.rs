//! The `k` least of the distances that one thread is offered.
//!
//! What beats the `k`-th best so far is appended, and a full list is cut back to `k`. That takes
//! constant time for each entry, where a heap takes a walk of mispredicted branches.

const SIGN: u32 = 1 << 31;

/// A distance and a row, in the order of the distance and then of the row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    #[inline(always)]
    pub fn new(distance: f32, row: u32) -> Self {
        // Both zeros have the same key.
        let bits = distance.to_bits();
        let key = if bits > SIGN { !bits } else { bits | SIGN };
        Self(u64::from(key) << 32 | u64::from(row))
    }

    pub fn distance(self) -> f32 {
        let key = (self.0 >> 32) as u32;
        f32::from_bits(if key >= SIGN { key ^ SIGN } else { !key })
    }

    pub fn row(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Default)]
pub struct Best {
    pub entries: Vec<Entry>,
    /// No greater distance is among the best.
    pub bar: f32,
}

impl Best {
    pub fn clear(&mut self) {
        self.entries.clear();
        self.bar = f32::MAX;
    }

    /// Returns whether the list was cut, which may have lowered the bar.
    #[inline(always)]
    pub fn offer(&mut self, entry: Entry, k: usize) -> bool {
        self.entries.push(entry);
        let is_full = self.entries.len() >= 2 * k;
        if is_full {
            self.cut(k);
        }
        is_full
    }

    /// Keeps the `k` least, in any order.
    #[inline(never)]
    pub fn cut(&mut self, k: usize) {
        if self.entries.len() > k {
            self.bar = self.entries.select_nth_unstable(k - 1).1.distance();
            self.entries.truncate(k);
        }
    }
}
