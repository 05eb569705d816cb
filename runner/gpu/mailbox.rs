//! Small results, and the token that proves a submit ran.
//!
//! A failed Metal command buffer completes like a good one, only sooner. So the last dispatch of
//! every submit folds a fresh token into a word on the device, and the host checks that word.

use anyhow::{Result, ensure};
use wgpu::BufferUsages;

use super::{Gpu, Kernel, Slice, Stream, THREADS};
use crate::data::generate::mix;

const POST: Kernel = Kernel::builtin(include_str!("../../shaders/runtime/post.wgsl"), "post");

/// Up to here, a kernel that writes across the bus beats a copy command.
pub(super) const MAILBOX_WORDS: usize = 1 << 17;

/// The proof has a cache line to itself.
const HEADER_WORDS: usize = 32;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Params {
    source_start: u32,
    mailbox_start: u32,
    count: u32,
    token: u32,
}

pub(super) struct Mailbox {
    pub buffer: wgpu::Buffer,
    chain: Slice,
    nothing: Slice,
    tokens: u64,
    expected: u32,
    /// The slices that the last read fetched, back to back.
    pub words: Vec<u32>,
}

impl Mailbox {
    pub fn new(gpu: &Gpu) -> Self {
        let bytes = (HEADER_WORDS + MAILBOX_WORDS) as u64 * 4;
        let word = |label| Slice::whole(&gpu.buffer(label, 4, BufferUsages::STORAGE));
        Self {
            buffer: gpu.buffer("mailbox", bytes, BufferUsages::STORAGE | BufferUsages::MAP_READ),
            chain: word("chain"),
            nothing: word("nothing").words(0..0),
            tokens: 0,
            expected: 0,
            words: Vec::new(),
        }
    }

    fn next_token(&mut self) -> u32 {
        self.tokens += 1;
        let token = mix(self.tokens) as u32 | 1;
        self.expected = self.expected.wrapping_mul(31).wrapping_add(token);
        token
    }

    /// Takes `count` words from the mapped buffer, if every submit so far has run.
    pub fn collect(&mut self, count: usize) -> Result<()> {
        let view = self.buffer.get_mapped_range(..)?;
        let mapped: &[u32] = bytemuck::cast_slice(&view);
        let proof = mapped[0];
        self.words.clear();
        self.words.extend_from_slice(&mapped[HEADER_WORDS..][..count]);
        drop(view);
        self.buffer.unmap();
        ensure!(proof == self.expected, "the GPU reported success for work that it did not finish");
        Ok(())
    }
}

impl Stream {
    /// Records the copy of `slices` to the mailbox, the last with a fresh token.
    pub(super) fn post(&mut self, slices: &[&Slice]) -> Result<()> {
        let mailbox = Slice::whole(&self.mailbox.buffer);
        let (chain, nothing) = (self.mailbox.chain.clone(), self.mailbox.nothing.clone());
        let mut slices: Vec<_> = slices.iter().copied().filter(|slice| !slice.is_empty()).collect();
        if slices.is_empty() {
            slices.push(&nothing);
        }
        let mut mailbox_start = HEADER_WORDS as u32;
        for (index, slice) in slices.iter().enumerate() {
            let (source, source_start) = slice.bindable();
            let token = if index + 1 == slices.len() { self.mailbox.next_token() } else { 0 };
            let params = Params { source_start, mailbox_start, count: slice.len() as u32, token };
            let bindings = [("source", &source), ("mailbox", &mailbox), ("chain", &chain)];
            self.record(&POST, &bindings, &params, slice.len().div_ceil(THREADS).max(1).into())?;
            mailbox_start += params.count;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::GpuOptions;

    #[test]
    fn a_submit_that_did_not_run_is_noticed() {
        let Some(gpu) = Gpu::open(&GpuOptions::default()).unwrap() else { return };
        let mut stream = Stream::new(&gpu);
        stream.read(&[]).unwrap();
        stream.mailbox.next_token();
        assert!(stream.read(&[]).unwrap_err().to_string().contains("did not finish"));
    }
}
