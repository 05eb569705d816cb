//! A variant that runs on the GPU, and what it can do in a call.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bytemuck::NoUninit;

use super::{Needs, Skip};
use crate::data::{Array, Data, Dtype};
use crate::gpu::{Bindings, BufferPool, DeviceArray, Grid, Kernel, Recorder, Slice, Stream};
use crate::model::{Case, Cost, Limits};

/// It holds no state: buffers are asked for by name, and kept for it. It records work and names
/// its outputs; the driver uploads, submits and downloads as the regime requires. A plain
/// function or closure over a [`GpuCx`] is a variant too.
pub trait GpuVariant: Send + Sync + 'static {
    fn needs(&self, _case: &Case, cost: &Cost, _limits: &Limits) -> Result<Needs, Skip> {
        Ok(Needs::memory(cost.result_bytes as usize))
    }

    /// In `transfer`, on the clock: copies the stored rows that this call picks into `gathered`,
    /// and returns true. Those arrays, of the same sizes in every call, then go to the device in
    /// place of the stored inputs, and nothing is prepared.
    fn gather(&self, _case: &Case, _inputs: &Data, _gathered: &mut Data) -> Result<bool> {
        Ok(false)
    }

    /// Derives buffers from the stored inputs, with [`GpuCx::keep`].
    fn prepare(&self, _cx: &mut GpuCx) -> Result<()> {
        Ok(())
    }

    /// Runs before every call, off the clock, if [`Needs::mutates`]. The call finds scratch
    /// buffers as this leaves them.
    fn reset(&self, _cx: &mut GpuCx) -> Result<()> {
        Ok(())
    }

    fn call(&self, cx: &mut GpuCx) -> Result<()>;
}

impl<F: Fn(&mut GpuCx) -> Result<()> + Send + Sync + 'static> GpuVariant for F {
    fn call(&self, cx: &mut GpuCx) -> Result<()> {
        self(cx)
    }
}

pub(super) type DeviceData = BTreeMap<String, DeviceArray>;

/// `"name"`, or `("name", part)` for one of several.
#[derive(Clone, Copy)]
pub struct BufferName(&'static str, usize);

impl From<&'static str> for BufferName {
    fn from(name: &'static str) -> Self {
        Self(name, 0)
    }
}

impl From<(&'static str, usize)> for BufferName {
    fn from((name, part): (&'static str, usize)) -> Self {
        Self(name, part)
    }
}

pub(super) enum Kept<'a> {
    Preparing(&'a mut BufferPool),
    Prepared(&'a BufferPool),
}

/// A result that is still on the device.
pub(super) struct Output {
    pub name: Cow<'static, str>,
    pub dtype: Dtype,
    pub slices: Vec<Slice>,
}

/// What a caller keeps for a call, and between calls.
pub(super) struct Workspace {
    pub stream: Stream,
    pub scratch: BufferPool,
    pub outputs: Vec<Output>,
    /// In a call for a check: the buffers that have been poisoned so far.
    pub poisoned: Option<Vec<wgpu::Buffer>>,
    /// Whether this call's outputs will be downloaded.
    pub downloads: bool,
    /// Likely outputs that came back with the last read, and where its words hold each.
    pub prefetched: Vec<(Slice, usize)>,
}

pub struct GpuCx<'a> {
    pub case: &'a Case,
    /// For results that the host finishes, such as a sum of partial sums.
    pub out: &'a mut Data,
    pub(super) inputs: [&'a DeviceData; 2],
    /// The same on the host, for the inputs that are files.
    pub(super) host: &'a Data,
    pub(super) kept: Kept<'a>,
    pub(super) workspace: &'a mut Workspace,
}

impl<'a> GpuCx<'a> {
    pub fn limits(&self) -> Limits {
        *self.workspace.stream.gpu().limits()
    }

    pub fn has_input(&self, name: &str) -> bool {
        self.input(name).is_ok()
    }

    pub fn input(&self, name: &str) -> Result<&'a DeviceArray> {
        let found = self.inputs.iter().find_map(|inputs| inputs.get(name));
        found.with_context(|| format!("there is no input `{name}`"))
    }

    /// The name and the type of each input.
    pub fn input_types(&self) -> impl Iterator<Item = (&'a str, Dtype)> + use<'a> {
        self.host.arrays().map(|(name, array)| (name, array.dtype()))
    }

    pub fn file(&self, name: &str) -> Result<&'a Path> {
        self.host.file(name)
    }

    /// For words that the call makes on the host. What last used the buffer must have finished.
    pub fn upload(&mut self, name: &'static str, words: &[u32]) -> Result<Slice> {
        let Workspace { stream, scratch, .. } = &mut *self.workspace;
        let slice = scratch.reserve_for_upload(stream.gpu(), (name, 0), words.len())?;
        stream.upload_bytes(bytemuck::cast_slice(words), &slice, self.case.upload).map(|()| slice)
    }

    /// A buffer of `words` for this call. It starts with whatever was left in it, and before a
    /// check that is poison. Asking again for more words loses its contents.
    pub fn scratch(&mut self, name: impl Into<BufferName>, words: usize) -> Result<Slice> {
        let (BufferName(name, part), Workspace { stream, scratch, .. }) =
            (name.into(), &mut *self.workspace);
        let slice = scratch.reserve(stream.gpu(), (name, part), words)?;
        self.workspace.poison(slice)
    }

    /// In `prepare`: a buffer of `words` that calls will read with [`kept`](Self::kept).
    pub fn keep(&mut self, name: impl Into<BufferName>, words: usize) -> Result<Slice> {
        let BufferName(name, part) = name.into();
        let Kept::Preparing(pool) = &mut self.kept else {
            bail!("only `prepare` can keep `{name}`")
        };
        let slice = pool.reserve(self.workspace.stream.gpu(), (name, part), words)?;
        self.workspace.poison(slice)
    }

    pub fn kept(&self, name: impl Into<BufferName>) -> Result<Slice> {
        let BufferName(name, part) = name.into();
        match &self.kept {
            Kept::Preparing(pool) => pool.get((name, part)),
            Kept::Prepared(pool) => pool.get((name, part)),
        }
    }

    /// See [`Stream::dispatch`].
    pub fn dispatch<'g>(
        &mut self,
        kernel: &Kernel,
        bindings: &Bindings,
        params: &impl NoUninit,
        grid: impl Into<Grid<'g>>,
    ) -> Result<()> {
        self.stream().dispatch(kernel, bindings, params, grid)
    }

    /// See [`Stream::fill`].
    pub fn fill(&mut self, slice: &Slice, value: u32) -> Result<()> {
        self.stream().fill(slice, value)
    }

    /// For the rarer commands: [`Stream::copy`] and [`Stream::flush`].
    pub fn stream(&mut self) -> &mut Stream {
        // What they record may change what was fetched.
        self.workspace.prefetched.clear();
        &mut self.workspace.stream
    }

    /// Runs what is recorded, and returns a few words. Each read costs a trip to the device.
    pub fn read(&mut self, slice: &Slice) -> Result<&[u32]> {
        self.read_ahead_of(slice, &[])
    }

    /// Runs what is recorded, and has `fold` finish the result from some words, such as partial sums.
    pub fn read_into_out(&mut self, slice: &Slice, fold: fn(&[u32], &mut Data)) -> Result<()> {
        let Workspace { stream, prefetched, .. } = &mut *self.workspace;
        prefetched.clear();
        if slice.len() <= Stream::READ_WORDS {
            fold(stream.read(&[slice])?, self.out);
        } else {
            let mut words = vec![0; slice.len()];
            stream.download(vec![(slice.clone(), bytemuck::cast_slice_mut(&mut words))])?;
            fold(&words, self.out);
        }
        Ok(())
    }

    /// Reads the length of outputs that will be cut from the start of `rooms`. Where those are
    /// small they come back on the same trip, as an engine would have them.
    pub fn read_ahead_of(&mut self, slice: &Slice, rooms: &[&Slice]) -> Result<&[u32]> {
        let Workspace { stream, prefetched, downloads, .. } = &mut *self.workspace;
        let words = slice.len() + rooms.iter().map(|room| room.len()).sum::<usize>();
        let needs_trip = *downloads && !stream.gpu().adapter().unified_memory;
        let mut slices = vec![slice];
        prefetched.clear();
        if needs_trip && words <= Stream::READ_WORDS {
            for room in rooms {
                prefetched.push(((*room).clone(), slices.iter().map(|slice| slice.len()).sum()));
                slices.push(room);
            }
        }
        Ok(&stream.read(&slices)?[..slice.len()])
    }

    /// Names a result, made of `slices` end to end. It is downloaded unless the regime is `chained`.
    pub fn output(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        dtype: Dtype,
        slices: impl IntoIterator<Item = Slice>,
    ) {
        let (name, slices) = (name.into(), slices.into_iter().collect());
        self.workspace.outputs.push(Output { name, dtype, slices });
    }
}

impl Recorder for GpuCx<'_> {
    fn stream(&mut self) -> &mut Stream {
        self.stream()
    }

    fn scratch(&mut self, name: &'static str, words: usize) -> Result<Slice> {
        self.scratch(name, words)
    }
}

impl Workspace {
    /// Spoils the slice's buffer, the first time that a call for a check meets it.
    pub fn poison(&mut self, slice: Slice) -> Result<Slice> {
        if let Some(poisoned) = self.poisoned.as_mut().filter(|seen| !seen.contains(slice.buffer()))
        {
            poisoned.push(slice.buffer().clone());
            self.stream
                .fill(&Slice::whole(slice.buffer()), u32::from_ne_bytes([Array::POISON; 4]))?;
        }
        Ok(slice)
    }
}
