//! Device memory: slices of buffers, arrays split to fit bindings, and buffers kept for reuse.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use hashbrown::HashMap;
use wgpu::BufferUsages;

use super::Gpu;
use crate::data::{Array, Dtype};
use crate::model::Limits;

/// Some bytes of a buffer. To be bound, it must start at a multiple of 256 bytes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    pub(super) buffer: wgpu::Buffer,
    pub(super) offset: u64,
    pub(super) bytes: u64,
}

impl Slice {
    pub fn whole(buffer: &wgpu::Buffer) -> Self {
        Self { buffer: buffer.clone(), offset: 0, bytes: buffer.size() }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.offset == other.offset && self.bytes >= other.bytes
    }

    /// Its length in 32-bit words.
    pub fn len(&self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    /// # Panics
    /// If the words are not all within it.
    pub fn words(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len(), "{range:?} of {}", self.len());
        self.byte_range(range.start as u64 * 4..range.end as u64 * 4)
    }

    pub(super) fn byte_range(&self, range: Range<u64>) -> Self {
        let (offset, bytes) = (self.offset + range.start, range.end - range.start);
        Self { buffer: self.buffer.clone(), offset, bytes }
    }

    /// The slice extended back to where a binding can start, and the words that this added.
    pub(super) fn bindable(&self) -> (Self, u32) {
        let lead = self.offset % 256;
        let (offset, bytes) = (self.offset - lead, self.bytes + lead);
        (Self { buffer: self.buffer.clone(), offset, bytes }, lead as u32 / 4)
    }

    /// Padded to whole `vec4`s, so that a kernel can load the last one and mask it.
    pub(super) fn binding(&self) -> wgpu::BindingResource<'_> {
        let size = wgpu::BufferSize::new(self.bytes.max(1).next_multiple_of(16));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.buffer,
            offset: self.offset,
            size,
        })
    }
}

/// Consecutive rows of a [`DeviceArray`] that fit one binding.
#[derive(Clone, Debug)]
pub struct Part {
    pub first_row: usize,
    pub rows: usize,
    pub slice: Slice,
}

/// An input on the device. Kernels only read it.
#[derive(Clone, Debug)]
pub struct DeviceArray {
    dtype: Dtype,
    width: usize,
    parts: Vec<Part>,
}

impl DeviceArray {
    /// The rows of a full part: all of them if they fit a binding, else a power of two.
    pub fn part_rows(limits: &Limits, rows: usize, row_bytes: usize) -> Option<usize> {
        let fitting = limits.binding_bytes as usize / row_bytes;
        if rows <= fitting { Some(rows.max(1)) } else { Some(1 << fitting.checked_ilog2()?) }
    }

    /// Room for `array`.
    pub fn allocate(gpu: &Gpu, name: &str, array: &Array) -> Result<Self> {
        let row_bytes = (array.width() * array.dtype().bytes()).max(1);
        let part_rows = Self::part_rows(gpu.limits(), array.rows(), row_bytes)
            .with_context(|| format!("a row of `{name}` is too long"))?;
        let mut usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        usage.set(BufferUsages::MAP_WRITE, gpu.adapter().unified_memory);
        let part = |first_row| {
            let rows = part_rows.min(array.rows() - first_row);
            let bytes = (rows * row_bytes) as u64;
            let slice = Slice { buffer: gpu.buffer(name, bytes, usage), offset: 0, bytes };
            Part { first_row, rows, slice }
        };
        let parts = (0..array.rows().max(1)).step_by(part_rows).map(part).collect();
        gpu.healthy()?;
        Ok(Self { dtype: array.dtype(), width: array.width(), parts })
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.rows).sum()
    }

    /// Elements in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// At least one part, even of an empty array.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The parts, cut further into `rows` at most, which must keep them 256-byte aligned.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Part> {
        let row_bytes = (self.width * self.dtype.bytes()) as u64;
        self.parts.iter().flat_map(move |part| {
            (0..part.rows).step_by(rows).map(move |start| {
                let end = part.rows.min(start + rows);
                let slice = part.slice.byte_range(start as u64 * row_bytes..end as u64 * row_bytes);
                Part { first_row: part.first_row + start, rows: end - start, slice }
            })
        })
    }

    /// The chunks of columns of one table, cut at the same rows: wide ones have shorter parts.
    pub fn aligned_chunks(columns: &[&Self], most_rows: usize) -> Vec<Vec<Part>> {
        let split = columns.iter().filter(|it| it.parts.len() > 1).map(|it| it.parts[0].rows);
        let rows = split.fold(most_rows, usize::min);
        columns.iter().map(|column| column.chunks(rows).collect()).collect()
    }

    /// All of it, for a variant that skips the cases in which it would be split.
    pub fn whole(&self) -> Result<&Slice> {
        match &self.parts[..] {
            [part] => Ok(&part.slice),
            _ => bail!("an input exceeds the adapter's largest binding"),
        }
    }
}

/// Buffers that later calls reuse, each known by a name and a number.
#[derive(Default)]
pub struct BufferPool(HashMap<(&'static str, usize), Slice>);

impl BufferPool {
    /// `words` of the buffer called `key`. Growing it loses what it held.
    pub fn reserve(
        &mut self,
        gpu: &Gpu,
        key: (&'static str, usize),
        words: usize,
    ) -> Result<Slice> {
        // With unified memory a result is then read where it lies.
        self.reserve_mapped(gpu, key, words, BufferUsages::MAP_READ)
    }

    /// The same for a buffer that the host fills.
    pub fn reserve_for_upload(
        &mut self,
        gpu: &Gpu,
        key: (&'static str, usize),
        words: usize,
    ) -> Result<Slice> {
        self.reserve_mapped(gpu, key, words, BufferUsages::MAP_WRITE)
    }

    fn reserve_mapped(
        &mut self,
        gpu: &Gpu,
        key: (&'static str, usize),
        words: usize,
        mapping: BufferUsages,
    ) -> Result<Slice> {
        let bytes = words as u64 * 4;
        if let Some(slice) = self.0.get_mut(&key).filter(|slice| slice.buffer.size() >= bytes) {
            slice.bytes = bytes;
            return Ok(slice.clone());
        }
        let (name, limit) = (key.0, gpu.limits().binding_bytes);
        ensure!(bytes <= limit, "`{name}` needs {bytes} bytes; the largest binding is {limit}");
        let mut usage = BufferUsages::STORAGE
            | BufferUsages::INDIRECT
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST;
        usage.set(mapping, gpu.adapter().unified_memory);
        let slice = Slice { buffer: gpu.buffer(name, bytes, usage), offset: 0, bytes };
        gpu.healthy()?;
        self.0.insert(key, slice.clone());
        Ok(slice)
    }

    /// The buffer called `key`, as long as it was last reserved.
    pub fn get(&self, key: (&'static str, usize)) -> Result<Slice> {
        self.0.get(&key).cloned().with_context(|| format!("there is no buffer `{}`", key.0))
    }
}
