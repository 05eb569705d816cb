//! A new op: a batch of tridiagonal solves, by cyclic reduction against Thomas's algorithm.
//!
//! An equation is four floats: its coefficients below, on and above the diagonal, and its right side.

use breakeven::prelude::*;

/// As in the shader.
const UNKNOWNS: usize = 256;
const KERNEL: Kernel = Kernel::new(include_str!("tridiagonal.wgsl"), "solve");

breakeven::main!(|ops| {
    let op = ops.add(Tridiagonal).cpu("thomas", "Eliminates, then substitutes", on_cpu);
    op.gpu("cyclic", "Parallel cyclic reduction; a workgroup for each system", on_gpu);
});

struct Tridiagonal;

impl Op for Tridiagonal {
    fn info(&self) -> OpInfo {
        OpInfo::new("tridiagonal", "Solves systems of 256 unknowns", "Systems")
    }

    fn plan(&self, case: &Case, _: &Files) -> Result<Cost> {
        let equations = case.count("size")? * UNKNOWNS;
        Ok(Cost::of_map(16 * equations, 4 * equations, 8 * equations))
    }

    /// A heavy diagonal makes both methods stable without pivoting.
    fn generate(&self, case: &Case, _: &Source) -> Result<Data> {
        let mut floats =
            generate::uniform(4 * UNKNOWNS * case.count("size")?, case.seed, -1.0..1.0);
        for system in cast_slice_mut::<f32, [[f32; 4]; UNKNOWNS]>(floats.cast_mut()) {
            system.iter_mut().for_each(|equation| equation[1] += 4.0);
            (system[0][0], system[UNKNOWNS - 1][2]) = (0.0, 0.0);
        }
        Ok(Data::new().with("equations", floats))
    }

    fn reference(&self, _: &Case, _: &Data) -> Result<Data> {
        Ok(Data::new())
    }

    /// A solution is judged by putting it back into its equations, so it needs no reference.
    fn check(&self, _: &Case, inputs: &Data, _: &Data, got: &Data) -> Result<Checked> {
        let equations: &[[f32; 4]] = cast_slice(inputs.slice::<f32>("equations")?);
        let x = got.slice::<f32>("unknowns")?;
        ensure!(x.len() == equations.len(), "{} unknowns, not {}", x.len(), equations.len());
        for (at, [below, on, above, right]) in equations.iter().enumerate() {
            let left = below * x[at.max(1) - 1] + on * x[at] + above * x[(at + 1) % x.len()];
            ensure!((left - right).abs() < 1e-4, "equation {at} gives {left}, not {right}");
        }
        Ok(Checked::default())
    }
}

fn on_cpu(cx: &mut CpuCx) -> Result<()> {
    let equations: &[[f32; 4]] = cast_slice(cx.inputs.slice::<f32>("equations")?);
    let unknowns = cx.out.room::<f32>("unknowns", equations.len());
    equations.par_chunks(UNKNOWNS).zip(unknowns.par_chunks_mut(UNKNOWNS)).for_each(
        |(system, x)| {
            let (mut ratios, mut ratio, mut value) = ([0.0; UNKNOWNS], 0.0, 0.0);
            for (at, [below, on, above, right]) in system.iter().enumerate() {
                let pivot = on - below * ratio;
                (ratio, value) = (above / pivot, (right - below * value) / pivot);
                (ratios[at], x[at]) = (ratio, value);
            }
            for at in (0..UNKNOWNS - 1).rev() {
                x[at] -= ratios[at] * x[at + 1];
            }
        },
    );
    Ok(())
}

fn on_gpu(cx: &mut GpuCx) -> Result<()> {
    let equations = cx.input("equations")?.whole()?;
    let unknowns = cx.scratch("unknowns", equations.len() / 4)?;
    let bindings = [("equations", equations), ("unknowns", &unknowns)];
    cx.dispatch(&KERNEL, &bindings, &(), unknowns.len() / UNKNOWNS)?;
    cx.output("unknowns", Dtype::F32, [unknowns]);
    Ok(())
}
