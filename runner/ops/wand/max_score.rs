//! MaxScore (Turtle and Flood, 1995), a window of documents at a time.
//!
//! Lists whose bounds cannot add up to the bar are not essential: no document is found through
//! them. The others are added up in an array, with no comparison of cursors.

use super::cpu::{Cursor, END, Top};

const WINDOW: usize = 4096;

pub fn search(cursors: &mut [Cursor], needs_all: bool, top: &mut Top) {
    cursors.sort_by(|a, b| a.bound.total_cmp(&b.bound));
    // What the first so many lists can add.
    let reach: Vec<f32> =
        (0..=cursors.len()).map(|lists| cursors[..lists].iter().map(|it| it.bound).sum()).collect();
    let (mut sums, mut found) = ([0f32; WINDOW], [0u64; WINDOW / 64]);
    loop {
        let spare = reach[1..].partition_point(|&reach| reach <= top.bar);
        let (others, essential) =
            cursors.split_at_mut(if needs_all { spare.max(cursors.len() - 1) } else { spare });
        let start = essential.iter().map(|cursor| cursor.document).min().unwrap_or(END);
        if start == END {
            return;
        }
        let mut complete =
            |document, score| complete(others, &reach, needs_all, (document, score), top);
        if let [only] = essential {
            let (documents, scores) = only.rest();
            let postings = documents.iter().zip(scores).take(WINDOW / 8);
            only.move_to(only.at + postings.len());
            postings.for_each(|(&document, &score)| complete(document, score));
            continue;
        }
        for cursor in essential {
            let ((documents, scores), mut taken) = (cursor.rest(), 0);
            for (&document, &score) in documents.iter().zip(scores) {
                let at = (document - start) as usize;
                if at >= WINDOW {
                    break;
                }
                (sums[at], found[at / 64], taken) =
                    (sums[at] + score, found[at / 64] | 1 << (at % 64), taken + 1);
            }
            cursor.move_to(cursor.at + taken);
        }
        for (word, bits) in found.iter_mut().enumerate() {
            while *bits != 0 {
                let at = 64 * word + bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                complete(start + at as u32, std::mem::take(&mut sums[at]));
            }
        }
    }
}

/// Adds the other lists' scores, from the highest bound down, for as long as the bar is in reach.
#[inline(always)]
fn complete(
    others: &mut [Cursor],
    reach: &[f32],
    needs_all: bool,
    (document, mut score): (u32, f32),
    top: &mut Top,
) {
    for (at, cursor) in others.iter_mut().enumerate().rev() {
        if score + reach[at + 1] <= top.bar {
            return;
        }
        if cursor.document < document {
            cursor.seek(document);
        }
        if cursor.document == document {
            score += cursor.score();
        } else if needs_all {
            return;
        }
    }
    top.offer(document, score);
}
