//! A dense array of one numeric type.

use std::fmt;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use memmap2::MmapMut;
use rayon::prelude::*;

use super::Half;
use crate::model::named_enum;

named_enum! {
    Dtype {
        U8 = "u8",
        F16 = "f16",
        U32 = "u32",
        I32 = "i32",
        F32 = "f32",
        U64 = "u64",
        I64 = "i64",
        F64 = "f64",
    }
}

impl Dtype {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

/// A type that an [`Array`] can hold.
pub trait Element: Pod + Send + Sync + PartialOrd + fmt::Debug + fmt::Display {
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+) => {
        $(impl Element for $type {
            const DTYPE: Dtype = Dtype::$dtype;
        })+
    };
}
elements!(u8 => U8, u32 => U32, i32 => I32, f32 => F32, u64 => U64, i64 => I64, f64 => F64);
elements!(Half => F16);

/// Rows of numbers in page-aligned memory, on huge pages where the system has them.
///
/// Misaligned vector loads and TLB misses would slow only the CPU side, and tilt the verdict.
pub struct Array {
    dtype: Dtype,
    shape: Vec<usize>,
    memory: MmapMut,
}

impl Array {
    /// # Panics
    /// If the system refuses the memory, as a `Vec` would.
    pub fn zeroed(dtype: Dtype, shape: &[usize]) -> Self {
        let bytes = shape.iter().product::<usize>() * dtype.bytes();
        let memory = MmapMut::map_anon(bytes.max(1))
            .unwrap_or_else(|error| panic!("cannot allocate {bytes} bytes: {error}"));
        // Only advice: without huge pages the array is slower, not wrong.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Self { dtype, shape: shape.into(), memory }
    }

    pub fn from_slice<T: Element>(values: &[T]) -> Self {
        let mut array = Self::zeroed(T::DTYPE, &[values.len()]);
        array.bytes_mut().copy_from_slice(bytemuck::cast_slice(values));
        array
    }

    /// Element `i` is `value(i)`, computed on all threads.
    pub fn from_fn<T: Element>(len: usize, value: impl Fn(usize) -> T + Sync) -> Self {
        let mut array = Self::zeroed(T::DTYPE, &[len]);
        let slots = array.cast_mut::<T>().par_iter_mut().with_min_len(1 << 12);
        slots.enumerate().for_each(|(index, slot)| *slot = value(index));
        array
    }

    /// The same elements as rows of `width`.
    ///
    /// # Panics
    /// If they do not make whole rows.
    pub fn into_rows(mut self, width: usize) -> Self {
        assert!(width > 0 && self.len().is_multiple_of(width), "{self:?} has no rows of {width}");
        self.shape = vec![self.len() / width, width];
        self
    }

    /// Takes a new type and shape, keeping the memory if it is large enough. The elements are
    /// then whatever was there before.
    pub fn reuse(&mut self, dtype: Dtype, shape: &[usize]) {
        if shape.iter().product::<usize>() * dtype.bytes() > self.memory.len() {
            *self = Self::zeroed(dtype, shape);
        }
        self.dtype = dtype;
        self.shape.clear();
        self.shape.extend_from_slice(shape);
    }

    /// [`reuse`](Self::reuse) as `len` elements of `T`: scratch memory for a CPU variant.
    pub fn reuse_as<T: Element>(&mut self, len: usize) -> &mut [T] {
        self.reuse(T::DTYPE, &[len]);
        self.cast_mut()
    }

    /// Keeps the first `rows` rows.
    pub fn truncate(&mut self, rows: usize) {
        self.shape[0] = self.shape[0].min(rows);
    }

    /// Overwrites all its memory, spare room included, with a pattern that is no likely answer.
    pub fn poison(&mut self) {
        self.memory.par_chunks_mut(1 << 20).for_each(|chunk| chunk.fill(Self::POISON));
    }

    /// As an `f32`, four of these are about 1.3e36; as an `i32`, about two thousand million.
    pub const POISON: u8 = 0x7b;

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory[..self.len() * self.dtype.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let bytes = self.len() * self.dtype.bytes();
        &mut self.memory[..bytes]
    }

    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        self.expect::<T>()?;
        Ok(self.cast())
    }

    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        self.expect::<T>()?;
        Ok(self.cast_mut())
    }

    /// Its bytes as `T`, whatever its type.
    pub fn cast<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }

    pub fn cast_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self.bytes_mut())
    }

    fn expect<T: Element>(&self) -> Result<()> {
        ensure!(self.dtype == T::DTYPE, "expected {} values, found {}", T::DTYPE, self.dtype);
        Ok(())
    }
}

impl Default for Array {
    fn default() -> Self {
        Self::zeroed(Dtype::U8, &[0])
    }
}

impl Clone for Array {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.dtype, &self.shape);
        copy.bytes_mut().copy_from_slice(self.bytes());
        copy
    }
}

/// Bit for bit.
impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.shape == other.shape && self.bytes() == other.bytes()
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}
