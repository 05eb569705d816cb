//! Variants of the built-in `sum` that misbehave on a column of `BAD_SIZE` values.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use breakeven::gpu::Kernel;
use breakeven::op::{CpuCx, GpuCx, Registry};

const BAD_SIZE: usize = 300_000;

pub fn register(registry: &mut Registry) {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let sum = registry.extend("sum");
    sum.cpu("wrong", "", faulty(|sum| Some(sum + 100.0)));
    // Within the tolerance, so only the inputs with an exact answer show it.
    sum.cpu("nearly", "", faulty(|sum| Some(sum + 1.0)));
    sum.cpu(
        "tires",
        "",
        faulty(|sum| Some(if CALLS.fetch_add(1, Ordering::Relaxed) < 3 { sum } else { 0.5 })),
    );
    sum.cpu("silent", "", faulty(|_| None));
    sum.cpu("panics", "", faulty(|_| panic!("out of luck")));
    sum.cpu("aborts", "", faulty(|_| std::process::abort()));
    sum.cpu("hangs", "", faulty(hang));
    sum.cpu("chatty", "", faulty(chatter));
    sum.gpu("broken", "", |cx: &mut GpuCx| {
        cx.dispatch(&Kernel::new("fn main( {", "main"), &[], &(), 1)
    });
}

fn faulty(spoil: fn(f64) -> Option<f64>) -> impl Fn(&mut CpuCx) -> Result<()> {
    move |cx| {
        let values = cx.inputs.slice::<f32>("values")?;
        let sum = values.iter().map(|&value| f64::from(value)).sum();
        if let Some(sum) = if values.len() == BAD_SIZE { spoil(sum) } else { Some(sum) } {
            cx.out.set_scalar("sum", sum);
        }
        Ok(())
    }
}

/// Leaves its process id where the test can find it.
fn hang(_: f64) -> Option<f64> {
    std::fs::write("hung.pid", std::process::id().to_string()).ok()?;
    loop {
        std::thread::park();
    }
}

fn chatter(sum: f64) -> Option<f64> {
    println!("this is not JSON");
    Some(sum)
}
