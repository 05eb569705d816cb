//! A variant that runs on the CPU, and its driver.

use std::sync::{Arc, RwLock};

use anyhow::Result;

use super::driver::Driver;
use super::{Caller, Devices, Inputs, Needs, Prepared, Skip};
use crate::data::Data;
use crate::model::{Case, Clock, Cost, Regime};

/// It runs inside a rayon pool, once of one thread and once of all. A plain function or closure
/// over a [`CpuCx`] is a variant too.
pub trait CpuVariant: Send + Sync + 'static {
    /// What `prepare` derives from the stored inputs. Callers share it.
    type Prepared: Default + Send + Sync;
    /// One caller's memory, which its calls reuse. It must carry no knowledge between them.
    type Scratch: Default + Send;

    fn needs(&self, _case: &Case, _cost: &Cost) -> Result<Needs, Skip> {
        Ok(Needs::default())
    }

    /// Runs if [`Needs::prepares`]. It may reuse the memory in `prepared`, but not its contents.
    fn prepare(&self, _cx: &mut CpuCx, _prepared: &mut Self::Prepared) -> Result<()> {
        Ok(())
    }

    /// Runs before every call, off the clock, if [`Needs::mutates`].
    fn reset(&self, _cx: &mut CpuCx, _scratch: &mut Self::Scratch) -> Result<()> {
        Ok(())
    }

    fn call(
        &self,
        cx: &mut CpuCx,
        prepared: &Self::Prepared,
        scratch: &mut Self::Scratch,
    ) -> Result<()>;
}

impl<F: Fn(&mut CpuCx) -> Result<()> + Send + Sync + 'static> CpuVariant for F {
    type Prepared = ();
    type Scratch = ();

    fn call(&self, cx: &mut CpuCx, (): &(), (): &mut ()) -> Result<()> {
        self(cx)
    }
}

pub struct CpuCx<'a> {
    pub case: &'a Case,
    pub inputs: &'a Data,
    /// Holds the memory of earlier calls' outputs, for [`Data::room`] to reuse.
    pub out: &'a mut Data,
    clock: &'a mut Clock,
}

impl CpuCx<'_> {
    /// Reports the rest of the call under `name`, in place of `compute`.
    pub fn phase(&mut self, name: &'static str) {
        self.clock.enter(name);
    }
}

pub(super) struct CpuDriver<V>(pub V);

impl<V: CpuVariant> Driver for CpuDriver<V> {
    fn needs(&self, case: &Case, cost: &Cost, _: &Devices) -> Result<Needs, Skip> {
        self.0.needs(case, cost)
    }

    fn prepare(
        self: Arc<Self>,
        _: &Devices,
        inputs: &Arc<Inputs>,
        needs: Needs,
    ) -> Result<Arc<dyn Prepared>> {
        let (out, clock) = (&mut Data::new(), &mut Clock::default());
        let prepare = |data| {
            let mut prepared = V::Prepared::default();
            if needs.prepares {
                self.0.prepare(
                    &mut CpuCx { case: &inputs.case, inputs: data, out, clock },
                    &mut prepared,
                )?;
            }
            Ok(RwLock::new(prepared))
        };
        let versions = inputs.stored().iter().map(prepare).collect::<Result<_>>()?;
        Ok(Arc::new(CpuPrepared { driver: self, inputs: inputs.clone(), needs, versions }))
    }
}

struct CpuPrepared<V: CpuVariant> {
    driver: Arc<CpuDriver<V>>,
    inputs: Arc<Inputs>,
    needs: Needs,
    versions: Vec<RwLock<V::Prepared>>,
}

impl<V: CpuVariant> CpuPrepared<V> {
    fn cx<'a>(&'a self, version: usize, out: &'a mut Data, clock: &'a mut Clock) -> CpuCx<'a> {
        CpuCx { case: &self.inputs.case, inputs: &self.inputs.versions[version], out, clock }
    }
}

impl<V: CpuVariant> Prepared for CpuPrepared<V> {
    fn caller(self: Arc<Self>) -> Result<Box<dyn Caller>> {
        Ok(Box::new(CpuCaller {
            shared: self,
            scratch: Default::default(),
            clock: Clock::default(),
        }))
    }
}

struct CpuCaller<V: CpuVariant> {
    shared: Arc<CpuPrepared<V>>,
    scratch: V::Scratch,
    clock: Clock,
}

impl<V: CpuVariant> Caller for CpuCaller<V> {
    fn reset(&mut self, version: usize, out: &mut Data) -> Result<()> {
        self.shared
            .driver
            .0
            .reset(&mut self.shared.cx(version, out, &mut self.clock), &mut self.scratch)
    }

    fn call(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        let variant = &self.shared.driver.0;
        let prepared = &self.shared.versions[self.shared.inputs.stored_index(version)];
        let cx = &mut self.shared.cx(version, out, &mut self.clock);
        if regime.prepares() && self.shared.needs.prepares {
            cx.phase("prepare");
            variant.prepare(cx, &mut prepared.write().expect("another caller panicked"))?;
        }
        cx.phase("compute");
        variant.call(cx, &prepared.read().expect("another caller panicked"), &mut self.scratch)
    }

    fn call_for_check(&mut self, regime: Regime, version: usize, out: &mut Data) -> Result<()> {
        out.poison();
        if self.shared.needs.mutates {
            self.reset(version, out)?;
        }
        self.call(regime, version, out)
    }

    fn start_clock(&mut self, regime: Regime) {
        self.clock.start(if regime.prepares() { "prepare" } else { "compute" });
    }

    fn clock(&mut self) -> &mut Clock {
        &mut self.clock
    }
}
