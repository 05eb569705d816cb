//! Runs a GPU variant in each regime: uploads before it, and downloads after it.

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use anyhow::{Context, Result};

use super::driver::Driver;
use super::gpu::{DeviceData, Kept, Output, Workspace};
use super::{Caller, Devices, GpuCx, GpuVariant, Inputs, Needs, Prepared, Skip};
use crate::data::{Array, Data};
use crate::gpu::{BufferPool, DeviceArray, Gpu, Stream};
use crate::model::{Case, Clock, Cost, Geometry, Regime};

pub(super) struct GpuDriver(pub Box<dyn GpuVariant>);

impl Driver for GpuDriver {
    fn needs(&self, case: &Case, cost: &Cost, devices: &Devices) -> Result<Needs, Skip> {
        self.0.needs(case, cost, devices.gpu.as_ref().context("there is no adapter")?.limits())
    }

    fn prepare(
        self: Arc<Self>,
        devices: &Devices,
        inputs: &Arc<Inputs>,
        needs: Needs,
    ) -> Result<Arc<dyn Prepared>> {
        let gpu = devices.gpu.clone().context("there is no adapter")?;
        let first_variant = inputs.on_device.get().is_none();
        if first_variant {
            let stored = allocate(&gpu, inputs, false)?;
            inputs.on_device.get_or_init(|| stored);
        }
        let kept = inputs.stored().iter().map(|_| RwLock::default()).collect();
        let shared =
            Arc::new(GpuPrepared { driver: self, gpu, inputs: inputs.clone(), needs, kept });
        let mut caller = GpuCaller::new(shared.clone())?;
        for version in 0..inputs.stored().len() {
            if first_variant {
                caller.upload(version, false)?;
            }
            caller.prepare(version, &mut Data::new())?;
            caller.workspace.stream.finish()?;
        }
        Ok(shared)
    }
}

/// Room for each version's per-call inputs, or for its stored ones.
fn allocate(gpu: &Gpu, inputs: &Inputs, per_call: bool) -> Result<Vec<DeviceData>> {
    let version = |data: &Data| {
        let chosen = data.arrays().filter(|(name, _)| inputs.is_per_call(name) == per_call);
        chosen
            .map(|(name, array)| Ok((name.into(), DeviceArray::allocate(gpu, name, array)?)))
            .collect()
    };
    if per_call { &inputs.versions } else { inputs.stored() }.iter().map(version).collect()
}

fn upload(workspace: &mut Workspace, case: &Case, data: &Data, targets: &DeviceData) -> Result<()> {
    for (name, target) in targets {
        if workspace.poisoned.is_some() {
            for part in target.parts() {
                workspace.poison(part.slice.clone())?;
            }
            workspace.stream.finish()?;
        }
        workspace.stream.upload(data.array(name)?, target, case.upload)?;
    }
    Ok(())
}

struct GpuPrepared {
    driver: Arc<GpuDriver>,
    gpu: Gpu,
    inputs: Arc<Inputs>,
    needs: Needs,
    kept: Vec<RwLock<BufferPool>>,
}

impl GpuPrepared {
    fn kept(&self, version: usize) -> &RwLock<BufferPool> {
        &self.kept[self.inputs.stored_index(version)]
    }

    fn stored(&self, version: usize) -> &DeviceData {
        &self.inputs.on_device.get().expect("allocated before preparing")
            [self.inputs.stored_index(version)]
    }
}

impl Prepared for GpuPrepared {
    fn caller(self: Arc<Self>) -> Result<Box<dyn Caller>> {
        Ok(Box::new(GpuCaller::new(self)?))
    }
}

/// The rows that a variant gathers in `transfer`.
#[derive(Default)]
struct Gathered {
    host: Data,
    device: DeviceData,
    /// Whether the current call has them in place of the stored inputs.
    in_use: bool,
}

struct GpuCaller {
    shared: Arc<GpuPrepared>,
    per_call: Vec<DeviceData>,
    gathered: Gathered,
    workspace: Workspace,
}

impl GpuCaller {
    fn new(shared: Arc<GpuPrepared>) -> Result<Self> {
        let workspace = Workspace {
            stream: Stream::new(&shared.gpu),
            scratch: BufferPool::default(),
            outputs: Vec::new(),
            poisoned: None,
            downloads: false,
            prefetched: Vec::new(),
        };
        let per_call = allocate(&shared.gpu, &shared.inputs, true)?;
        Ok(Self { per_call, gathered: Gathered::default(), shared, workspace })
    }

    /// Uploads the per-call inputs, or the stored ones.
    fn upload(&mut self, version: usize, per_call: bool) -> Result<()> {
        let Inputs { case, versions, .. } = &*self.shared.inputs;
        let targets = if per_call { &self.per_call[version] } else { self.shared.stored(version) };
        upload(&mut self.workspace, case, &versions[version], targets)
    }

    /// Uploads what the variant gathers, if it does.
    fn gather(&mut self, version: usize) -> Result<bool> {
        let GpuPrepared { driver, gpu, inputs, .. } = &*self.shared;
        let Gathered { host, device, .. } = &mut self.gathered;
        // Making the upload's source is part of it.
        let phase = self.workspace.stream.clock.enter("upload");
        let gathers = driver.0.gather(&inputs.case, &inputs.versions[version], host)?;
        self.workspace.stream.clock.enter(phase);
        for (name, array) in host.arrays() {
            if !device.contains_key(name) {
                device.insert(name.into(), DeviceArray::allocate(gpu, name, array)?);
            }
        }
        upload(&mut self.workspace, &inputs.case, host, device)?;
        Ok(gathers)
    }

    fn prepare(&mut self, version: usize, out: &mut Data) -> Result<()> {
        let shared = &self.shared;
        shared.driver.0.prepare(&mut GpuCx {
            case: &shared.inputs.case,
            out,
            inputs: [shared.stored(version); 2],
            host: &shared.inputs.versions[version],
            kept: Kept::Preparing(&mut shared.kept(version).write().expect("a caller panicked")),
            workspace: &mut self.workspace,
        })
    }

    /// Runs the variant's `call` or `reset`.
    fn run(
        &mut self,
        step: fn(&dyn GpuVariant, &mut GpuCx) -> Result<()>,
        version: usize,
        out: &mut Data,
    ) -> Result<()> {
        let shared = &self.shared;
        let kept = shared.kept(version).read().expect("a caller panicked");
        let Gathered { device, in_use, .. } = &self.gathered;
        let stored = if *in_use { device } else { shared.stored(version) };
        let cx = &mut GpuCx {
            case: &shared.inputs.case,
            out,
            inputs: [stored, &self.per_call[version]],
            host: &shared.inputs.versions[version],
            kept: Kept::Prepared(&kept),
            workspace: &mut self.workspace,
        };
        step(&*shared.driver.0, cx)
    }

    fn download(&mut self, out: &mut Data) -> Result<()> {
        let Workspace { stream, outputs, prefetched, .. } = &mut self.workspace;
        let bytes =
            |output: &Output| output.slices.iter().map(|slice| slice.len() * 4).sum::<usize>();
        let rooms = outputs
            .iter()
            .map(|output| (&*output.name, output.dtype, bytes(output) / output.dtype.bytes()));
        let arrays: Vec<&mut Array> = out.rooms_from(&rooms.collect::<Vec<_>>());
        let mut deliveries = Vec::new();
        for (output, array) in outputs.iter().zip(arrays) {
            let mut rest = array.bytes_mut();
            for slice in &output.slices {
                let target = rest
                    .split_off_mut(..slice.len() * 4)
                    .context("an output ends in part of an element")?;
                match prefetched.iter().find(|(room, _)| room.starts_with(slice)) {
                    Some(&(_, start)) => {
                        stream.clock.enter("download");
                        let words = &stream.last_read()[start..][..slice.len()];
                        target.copy_from_slice(bytemuck::cast_slice(words));
                    }
                    None => deliveries.push((slice.clone(), target)),
                }
            }
        }
        stream.download(deliveries)
    }
}

impl Caller for GpuCaller {
    fn reset(&mut self, version: usize, out: &mut Data) -> Result<()> {
        self.run(|variant, cx| variant.reset(cx), version, out)?;
        self.workspace.stream.finish()
    }

    fn call(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        self.workspace.stream.clock.enter("encode");
        self.workspace.outputs.clear();
        self.workspace.prefetched.clear();
        self.workspace.downloads = regime != Regime::Chained;
        self.upload(version, true)?;
        self.gathered.in_use = regime.prepares() && self.gather(version)?;
        if regime.prepares() && !self.gathered.in_use {
            self.upload(version, false)?;
            self.prepare(version, out)?;
        }
        self.run(|variant, cx| variant.call(cx), version, out)?;
        if self.workspace.downloads { self.download(out) } else { self.workspace.stream.finish() }
    }

    fn call_for_check(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        out.poison();
        self.workspace.poisoned = Some(Vec::new());
        if self.shared.needs.mutates {
            self.reset(version, out)?;
        }
        self.call(regime, version, out)?;
        self.workspace.poisoned = None;
        if self.workspace.downloads { Ok(()) } else { self.download(out) }
    }

    fn start_clock(&mut self, _: Regime) {
        self.clock().start("encode");
    }

    fn clock(&mut self) -> &mut Clock {
        &mut self.workspace.stream.clock
    }

    fn kernel_time(
        &mut self,
        regime: Regime,
        version: usize,
        out: &mut Data,
    ) -> Result<Option<f64>> {
        Stream::kernel_time(
            self,
            |caller| &mut caller.workspace.stream,
            |caller| caller.call(regime, version, out),
        )
    }

    fn geometries(&self) -> Vec<Geometry> {
        self.workspace.stream.geometries()
    }

    fn set_geometry(&mut self, geometry: Geometry) {
        self.workspace.stream.geometry = geometry;
    }

    fn compile_time(&self) -> Option<f64> {
        Some(self.workspace.stream.compile_time().as_nanos() as f64)
    }

    fn settings(&self) -> BTreeMap<String, String> {
        let stream = &self.workspace.stream;
        BTreeMap::from([
            ("upload".into(), stream.upload_path(self.shared.inputs.case.upload).into()),
            ("bounds_checks".into(), stream.bounds_checked().to_string()),
        ])
    }
}
