//! A new op: a batch of complex FFTs, in WGSL against rustfft.

use breakeven::prelude::*;
use rustfft::num_complex::{Complex32, Complex64};
use rustfft::{FftDirection::Forward, FftPlanner};

/// As in the shader.
const POINTS: usize = 1024;
const KERNEL: Kernel = Kernel::new(include_str!("fft.wgsl"), "fft");

breakeven::main!(|ops| {
    let plan = FftPlanner::new().plan_fft(POINTS, Forward);
    let on_cpu = move |cx: &mut CpuCx| {
        let signals = cx.inputs.slice::<f32>("signals")?;
        let spectra = cx.out.room::<f32>("spectra", signals.len());
        let batches = signals.par_chunks(32 * POINTS).zip(spectra.par_chunks_mut(32 * POINTS));
        batches.for_each(|(signals, spectra)| {
            let scratch = &mut vec![Complex32::ZERO; plan.get_immutable_scratch_len()];
            plan.process_immutable_with_scratch(
                cast_slice(signals),
                cast_slice_mut(spectra),
                scratch,
            );
        });
        Ok(())
    };
    let op = ops.add(Fft).cpu("rustfft", "rustfft's own choice of SIMD", on_cpu);
    op.gpu("radix_2", "A workgroup for each signal", on_gpu);
});

struct Fft;

impl Op for Fft {
    fn info(&self) -> OpInfo {
        OpInfo::new("fft", "Forward FFTs of 1,024 complex points", "Signals")
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let points = case.count("size")? * POINTS;
        Ok(Cost::of_map(8 * points, 8 * points, 5 * points * POINTS.ilog2() as usize))
    }

    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        let floats = 2 * POINTS * case.count("size")?;
        Ok(Data::new().with("signals", generate::uniform(floats, case.seed, -1.0..1.0)))
    }

    fn reference(&self, _: &Case, inputs: &Data) -> Result<Data> {
        let mut exact: Vec<f64> =
            inputs.slice::<f32>("signals")?.iter().map(|&x| x.into()).collect();
        let points: &mut [Complex64] = cast_slice_mut(&mut exact);
        FftPlanner::new().plan_fft(POINTS, Forward).process(points);
        Ok(Data::new().with("spectra", Array::from_fn(exact.len(), |at| exact[at] as f32)))
    }

    fn tolerance(&self) -> Tolerance {
        Tolerance { absolute: 0.05, relative: 0.0 }
    }
}

fn on_gpu(cx: &mut GpuCx) -> Result<()> {
    let signals = cx.input("signals")?.whole()?;
    let (spectra, count) = (cx.scratch("spectra", signals.len())?, signals.len() / (2 * POINTS));
    cx.dispatch(&KERNEL, &[("signals", signals), ("spectra", &spectra)], &(), count)?;
    cx.output("spectra", Dtype::F32, [spectra]);
    Ok(())
}
