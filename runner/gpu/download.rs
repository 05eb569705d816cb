//! Large results, from the device to ordinary memory.

use anyhow::Result;
use wgpu::{BufferUsages, MapMode};

use super::device::Mapping;
use super::upload::copy_on_all_threads;
use super::{Slice, Stream};

/// While threads empty one readback buffer, the device fills the other.
const READBACK_BYTES: usize = 16 << 20;

/// Where a slice goes. If that is shorter than the slice, it gets the slice's start.
pub type Delivery<'a> = (Slice, &'a mut [u8]);

impl Stream {
    /// Runs what is recorded, and then copies each slice to its place.
    pub fn download(&mut self, mut deliveries: Vec<Delivery>) -> Result<()> {
        deliveries.retain(|(slice, _)| !slice.is_empty());
        let words: usize = deliveries.iter().map(|(slice, _)| slice.len()).sum();
        let mappable =
            |(slice, _): &Delivery| slice.buffer.usage().contains(BufferUsages::MAP_READ);
        if words == 0 {
            self.finish()
        } else if deliveries.iter().all(mappable) {
            self.download_in_place(deliveries)
        } else if words <= Self::READ_WORDS {
            self.download_by_mailbox(deliveries)
        } else {
            self.download_by_copies(deliveries)
        }
    }

    fn download_in_place(&mut self, deliveries: Vec<Delivery>) -> Result<()> {
        self.finish()?;
        self.clock.enter("download");
        for (slice, target) in deliveries {
            self.gpu.map(&slice.buffer, MapMode::Read)?;
            empty_mapped(&slice, target)?;
        }
        Ok(())
    }

    fn download_by_mailbox(&mut self, deliveries: Vec<Delivery>) -> Result<()> {
        self.read(&deliveries.iter().map(|(slice, _)| slice).collect::<Vec<_>>())?;
        self.clock.enter("download");
        let mut words = &self.mailbox.words[..];
        for (slice, target) in deliveries {
            target.copy_from_slice(&bytemuck::cast_slice(words)[..target.len()]);
            words = &words[slice.len()..];
        }
        Ok(())
    }

    fn download_by_copies(&mut self, deliveries: Vec<Delivery>) -> Result<()> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        self.readback.resize_with(2, || self.gpu.buffer("readback", READBACK_BYTES as u64, usage));
        let mut pieces = deliveries.into_iter().flat_map(|(slice, target)| {
            target.chunks_mut(READBACK_BYTES).enumerate().map(move |(index, target)| {
                let start = (index * READBACK_BYTES) as u64;
                (slice.byte_range(start..start + target.len() as u64), target)
            })
        });
        // The work goes first, so that the wait for it is told apart from the download.
        self.flush()?;
        let proof = Mapping::request(&self.mailbox.buffer, MapMode::Read);
        let mut arriving = pieces.next().map(|piece| self.start_copy(piece)).transpose()?;
        self.collect(&proof, 0)?;
        self.clock.enter("download");
        while let Some((mapping, (arrived, target))) = arriving {
            arriving = pieces.next().map(|piece| self.start_copy(piece)).transpose()?;
            self.gpu.wait(&mapping)?;
            empty_mapped(&arrived, target)?;
        }
        self.unfinished = false;
        Ok(())
    }

    /// Submits the copy of a piece to the next readback buffer.
    fn start_copy<'a>(
        &mut self,
        (source, target): Delivery<'a>,
    ) -> Result<(Mapping, Delivery<'a>)> {
        self.readback.swap(0, 1);
        let readback = Slice::whole(&self.readback[0]);
        self.copy(&source, &readback);
        self.submit_recorded()?;
        Ok((Mapping::request(&readback.buffer, MapMode::Read), (readback, target)))
    }
}

/// Copies from a mapped slice, and unmaps its buffer.
fn empty_mapped(source: &Slice, target: &mut [u8]) -> Result<()> {
    let view = source.buffer.get_mapped_range(..)?;
    copy_on_all_threads(&view[source.offset as usize..][..target.len()], target.into());
    drop(view);
    source.buffer.unmap();
    Ok(())
}
