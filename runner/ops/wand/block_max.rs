//! Block-max WAND (Ding and Suel, 2011).
//!
//! The pivot is the first document whose lists' bounds could add up to the bar. The bounds of the
//! blocks that hold it then decide whether it is scored, or all those blocks are skipped.

use rayon::prelude::*;

use super::Index;
use super::cpu::{Cursor, END, Top};

const BLOCK: usize = 64;

/// The greatest score of each block of all the postings. A block that two terms share bounds both.
#[derive(Default)]
pub struct BlockBounds {
    greatest: Vec<f32>,
    last_documents: Vec<u32>,
}

impl BlockBounds {
    pub(super) fn build(&mut self, index: &Index) {
        // Scores are positive, so their bits are in order, and those compare in vectors.
        let greatest = |scores: &[f32]| {
            f32::from_bits(scores.iter().fold(0, |most, it| most.max(it.to_bits())))
        };
        index
            .scores
            .par_chunks(BLOCK)
            .with_min_len(256)
            .map(greatest)
            .collect_into_vec(&mut self.greatest);
        let blocks = index.documents.par_chunks(BLOCK).with_min_len(256);
        blocks
            .map(|documents| documents[documents.len() - 1])
            .collect_into_vec(&mut self.last_documents);
    }

    /// Moves `block` on to the cursor's that would hold `document`. Returns its bound, and the first
    /// document beyond it.
    #[inline(always)]
    fn around(&self, cursor: &Cursor, block: &mut usize, document: u32) -> (f32, u32) {
        let last = (cursor.end - 1) / BLOCK;
        *block = (*block).max(cursor.at / BLOCK);
        while *block < last && self.last_documents[*block] < document {
            *block += 1;
        }
        let beyond = if *block < last { self.last_documents[*block] + 1 } else { END };
        (self.greatest[*block].min(cursor.bound), beyond)
    }
}

pub fn search(cursors: &mut [Cursor], bounds: &BlockBounds, needs_all: bool, top: &mut Top) {
    // Each cursor with its block, in the order of their documents.
    let mut lists: Vec<_> = cursors.iter_mut().map(|cursor| (cursor, 0)).collect();
    lists.sort_by_key(|list| list.0.document);
    while let Some(pivot) = find_pivot(&lists, needs_all, top.bar) {
        let document = lists[pivot].0.document;
        let (mut bound, mut beyond) =
            (0.0, lists.get(pivot + 1).map_or(END, |list| list.0.document));
        for (cursor, block) in &mut lists[..=pivot] {
            let (own, end) = bounds.around(cursor, block, document);
            (bound, beyond) = (bound + own, beyond.min(end));
        }
        if bound > top.bar && lists[0].0.document == document {
            top.offer(document, lists[..=pivot].iter().map(|list| list.0.score()).sum());
            for at in (0..=pivot).rev() {
                let cursor = &mut lists[at].0;
                cursor.move_to(cursor.at + 1);
                restore_order(&mut lists[at..]);
            }
            continue;
        }
        // The list with the highest bound is the shortest, and so jumps the furthest.
        let target = if bound > top.bar { document } else { beyond };
        let behind = (0..=pivot).filter(|&at| lists[at].0.document < target);
        let Some(at) = behind.max_by(|&a, &b| lists[a].0.bound.total_cmp(&lists[b].0.bound)) else {
            return;
        };
        lists[at].0.seek(target);
        restore_order(&mut lists[at..]);
    }
}

/// The last list that is at the pivot.
#[inline(always)]
fn find_pivot(lists: &[(&mut Cursor, usize)], needs_all: bool, bar: f32) -> Option<usize> {
    let mut sum = 0.0;
    let reaches = lists.iter().position(|list| {
        sum += list.0.bound;
        sum > bar
    })?;
    let first = if needs_all { lists.len() - 1 } else { reaches };
    let document = Some(lists[first].0.document).filter(|&document| document != END)?;
    Some(first + lists[first + 1..].iter().take_while(|list| list.0.document == document).count())
}

/// After the first list has moved on.
#[inline(always)]
fn restore_order(lists: &mut [(&mut Cursor, usize)]) {
    for at in 1..lists.len() {
        if lists[at - 1].0.document <= lists[at].0.document {
            return;
        }
        lists.swap(at - 1, at);
    }
}
