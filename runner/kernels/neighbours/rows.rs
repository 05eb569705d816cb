//! Stored rows, brought side by side: as `f32` for the CPU's kernels, or as they are for a GPU.

use std::iter::zip;
use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;

use crate::data::{Array, Dtype, Half, prefetch};
use crate::kernels::parallel::chunk_len;

const LINE_BYTES: usize = 64;

/// About as much as a core can have on its way from memory.
const AHEAD_BYTES: usize = 4096;

/// The rows of `range`, as `f32`: where they lie if that is their type, or else in `room`.
pub fn consecutive<'a>(vectors: &'a Array, range: Range<usize>, room: &'a mut [f32]) -> &'a [f32] {
    let range = range.start * vectors.width()..range.end * vectors.width();
    if vectors.dtype() == Dtype::F32 {
        return &vectors.cast()[range];
    }
    let room = &mut room[..range.len()];
    dispatch!(Level::new(), simd => widen_ahead(simd, &vectors.cast()[range], room));
    room
}

/// The first `count` of `rows`, as `f32`. The rest are only fetched early.
pub fn listed<'a>(vectors: &Array, rows: &[u32], count: usize, room: &'a mut [f32]) -> &'a [f32] {
    let dim = vectors.width();
    let room = &mut room[..count * dim];
    if vectors.dtype() == Dtype::F32 {
        copy_listed(vectors.cast(), dim, rows, room, <[f32]>::copy_from_slice);
    } else {
        dispatch!(Level::new(), simd => widen_listed(simd, vectors.cast(), dim, rows, room));
    }
    room
}

/// Makes `gathered` a copy of the listed rows, on all threads.
pub fn gather(vectors: &Array, rows: &[u32], gathered: &mut Array) {
    let row_bytes = vectors.width() * vectors.dtype().bytes();
    let task = chunk_len(rows.len(), (64 << 10) / row_bytes);
    gathered.reuse(vectors.dtype(), &[rows.len(), vectors.width()]);
    let tasks = rows.par_chunks(task).zip(gathered.bytes_mut().par_chunks_mut(task * row_bytes));
    tasks.for_each(|(rows, room)| {
        copy_listed(vectors.bytes(), row_bytes, rows, room, <[u8]>::copy_from_slice);
    });
}

/// Fills `room`. The place of a row that does not exist keeps whatever it held.
#[inline(always)]
fn copy_listed<T, U>(
    vectors: &[T],
    dim: usize,
    rows: &[u32],
    room: &mut [U],
    copy: impl Fn(&mut [U], &[T]),
) {
    let row_bytes = dim * size_of::<T>();
    let ahead = AHEAD_BYTES / row_bytes.max(2 * LINE_BYTES) + 1;
    for (index, (room, &row)) in zip(room.chunks_exact_mut(dim), rows).enumerate() {
        if let Some(&later) = rows.get(index + ahead) {
            for line in 0..row_bytes.min(AHEAD_BYTES).div_ceil(LINE_BYTES) {
                prefetch(vectors, later as usize * dim + line * (LINE_BYTES / size_of::<T>()));
            }
        }
        if let Some(vector) = vectors.get(row as usize * dim..(row as usize + 1) * dim) {
            copy(room, vector);
        }
    }
}

#[simd]
fn widen_listed<S: Simd>(_: S, vectors: &[Half], dim: usize, rows: &[u32], room: &mut [f32]) {
    copy_listed(vectors, dim, rows, room, widen);
}

#[simd]
fn widen_ahead<S: Simd>(_: S, halves: &[Half], room: &mut [f32]) {
    const LINE: usize = LINE_BYTES / 2;
    let ((lines, tail), (rooms, tail_room)) =
        (halves.as_chunks::<LINE>(), room.as_chunks_mut::<LINE>());
    for (line, room) in zip(lines, rooms) {
        prefetch(line, AHEAD_BYTES / 2);
        widen(room, line);
    }
    widen(tail_room, tail);
}

#[inline(always)]
fn widen(room: &mut [f32], halves: &[Half]) {
    for (slot, half) in zip(room, halves) {
        *slot = half.finite_to_f32();
    }
}
