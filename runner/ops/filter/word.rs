//! Values as variants see them: signed integers of 32 or 64 bits, whatever their type.

use std::ops::{BitAnd, BitXor, Shr};

use crate::data::Element;

pub trait Word:
    Element
    + Ord
    + Into<i64>
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
    + Shr<usize, Output = Self>
{
    /// Keeps the bits that fit.
    fn wrap(bits: i64) -> Self;
}

impl Word for i32 {
    fn wrap(bits: i64) -> Self {
        bits as Self
    }
}

impl Word for i64 {
    fn wrap(bits: i64) -> Self {
        bits
    }
}

/// Calls a function that is generic over a [`Word`], with the one as wide as a `Dtype`.
macro_rules! by_width {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        if $dtype.bytes() == 8 {
            $function::<i64>($($argument),*)
        } else {
            $function::<i32>($($argument),*)
        }
    };
}
pub(super) use by_width;

/// The bounds as variants test them. Keys are signed integers that sort as the values do, with
/// NaNs beyond both infinities.
#[derive(Clone, Copy)]
pub struct KeyRange<W> {
    /// Inclusive, like `high`.
    pub low: W,
    pub high: W,
    /// The bits that are flipped in a negative value to make its key.
    pub flip: W,
}

impl<W: Word> KeyRange<W> {
    #[inline(always)]
    pub fn holds(&self, bits: W) -> bool {
        let key = key(bits, self.flip);
        (self.low <= key) & (key <= self.high)
    }
}

/// Applied to a key, it gives back the bits.
#[inline(always)]
pub fn key<W: Word>(bits: W, flip: W) -> W {
    bits ^ ((bits >> (8 * size_of::<W>() - 1)) & flip)
}
