//! From ordinary memory to the device.

use anyhow::Result;
use wgpu::{BufferUsages, MapMode, WriteOnly};

use super::device::Mapping;
use super::{DeviceArray, Gpu, Slice, Stream};
use crate::data::Array;
use crate::model::Upload;

/// Large enough to hide the cost of a submit, and small enough for any adapter's mappable heap.
const STAGING_BYTES: usize = 32 << 20;

/// Less than this is not worth waking another thread for.
pub(super) const BYTES_PER_TASK: usize = 128 << 10;

/// Two mapped buffers: threads fill one while the device copies from the other.
#[derive(Default)]
pub(super) struct Staging {
    stages: [Option<Stage>; 2],
    /// Bytes of the first stage that recorded copies read.
    used: usize,
}

struct Stage {
    buffer: wgpu::Buffer,
    mapping: Mapping,
}

impl Staging {
    /// Gives the filled stage to the device for a submit, and asks for it back.
    pub fn around_submit(&mut self, submit: impl FnOnce()) {
        let Some(stage) = self.stages[0].as_mut().filter(|_| self.used > 0) else {
            return submit();
        };
        stage.buffer.unmap();
        submit();
        stage.mapping = Mapping::request(&stage.buffer, MapMode::Write);
        self.used = 0;
    }

    /// Copies `bytes`, which must fit, to the first stage.
    fn write(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<Slice> {
        let stage = self.stages[0].get_or_insert_with(|| {
            let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
            let buffer = gpu.buffer("staging", STAGING_BYTES as u64, usage);
            Stage { mapping: Mapping::request(&buffer, MapMode::Write), buffer }
        });
        gpu.wait(&stage.mapping)?;
        let slice = Slice {
            buffer: stage.buffer.clone(),
            offset: self.used as u64,
            bytes: bytes.len() as u64,
        };
        write_mapped(&slice, bytes)?;
        self.used += bytes.len().next_multiple_of(256);
        Ok(slice)
    }
}

impl Stream {
    /// Copies `array` to `target`, which was allocated for it and which no recorded work uses.
    pub fn upload(&mut self, array: &Array, target: &DeviceArray, path: Upload) -> Result<()> {
        let mut rest = array.bytes();
        target.parts().iter().try_for_each(|part| {
            let bytes = rest.split_off(..part.slice.bytes as usize).expect("parts cover the array");
            self.upload_bytes(bytes, &part.slice, path)
        })
    }

    /// The same for the start of one buffer, which is as long as `bytes`.
    pub fn upload_bytes(&mut self, bytes: &[u8], target: &Slice, path: Upload) -> Result<()> {
        let phase = self.clock.enter("upload");
        match path {
            _ if bytes.is_empty() => {}
            Upload::Queue => self.upload_by_queue(bytes, target),
            Upload::Mapped if self.gpu.adapter().unified_memory => {
                self.gpu.map(&target.buffer, MapMode::Write)?;
                write_mapped(target, bytes)?;
                target.buffer.unmap();
            }
            Upload::Mapped => self.upload_by_staging(bytes, target)?,
        }
        self.clock.enter(phase);
        Ok(())
    }

    /// The name of the way that [`upload`](Self::upload) takes on this adapter.
    pub fn upload_path(&self, path: Upload) -> &'static str {
        match path {
            Upload::Queue => "queue",
            Upload::Mapped if self.gpu.adapter().unified_memory => "mapped",
            Upload::Mapped => "mapped staging",
        }
    }

    fn upload_by_staging(&mut self, bytes: &[u8], target: &Slice) -> Result<()> {
        for (index, piece) in bytes.chunks(STAGING_BYTES).enumerate() {
            if self.staging.used + piece.len() > STAGING_BYTES {
                self.submit_recorded()?;
                self.staging.stages.swap(0, 1);
            }
            let source = self.staging.write(&self.gpu, piece)?;
            self.copy(&source, &target.byte_range((index * STAGING_BYTES) as u64..target.bytes));
        }
        Ok(())
    }

    fn upload_by_queue(&mut self, bytes: &[u8], target: &Slice) {
        let (words, tail) = bytes.split_at(bytes.len() & !3);
        self.gpu.queue().write_buffer(&target.buffer, 0, words);
        if !tail.is_empty() {
            let mut last = [0; 4];
            last[..tail.len()].copy_from_slice(tail);
            self.gpu.queue().write_buffer(&target.buffer, words.len() as u64, &last);
        }
    }
}

fn write_mapped(target: &Slice, bytes: &[u8]) -> Result<()> {
    let end = target.offset + target.bytes.next_multiple_of(4);
    let mut view = target.buffer.get_mapped_range_mut(target.offset..end)?;
    copy_on_all_threads(bytes, view.slice(..bytes.len()));
    Ok(())
}

/// One thread fills neither the bus nor the memory channels.
pub(super) fn copy_on_all_threads(source: &[u8], target: WriteOnly<[u8]>) {
    fn copy(source: &[u8], mut target: WriteOnly<[u8]>, task_bytes: usize) {
        if source.len() <= task_bytes {
            return target.copy_from_slice(source);
        }
        let half = (source.len() / 2).next_multiple_of(4096);
        let (front, back) = target.split_at(half);
        rayon::join(
            || copy(&source[..half], front, task_bytes),
            || copy(&source[half..], back, task_bytes),
        );
    }
    copy(source, target, (source.len() / (rayon::current_num_threads() * 2)).max(BYTES_PER_TASK));
}
