//! The command line of a bench target, which cargo starts with arguments of its own.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::op::Registry;

/// Writes a bench target's `main`, which has the whole command line. The closure adds ops and
/// variants to the built-in ones.
///
/// ```no_run
/// use breakeven::prelude::*;
///
/// breakeven::main!(|ops| {
///     ops.extend("sum").cpu("engine", "Our engine's own loop", |cx: &mut CpuCx| {
///         let total: f32 = cx.inputs.slice::<f32>("values")?.par_iter().sum();
///         cx.out.set_scalar("sum", f64::from(total));
///         Ok(())
///     });
/// });
/// ```
#[macro_export]
macro_rules! main {
    ($register:expr) => {
        fn main() -> ::std::process::ExitCode {
            $crate::cli::bench_main($register)
        }
    };
}

/// What [`main!`](crate::main) calls.
pub fn bench_main(register: impl FnOnce(&mut Registry)) -> ExitCode {
    let mut registry = crate::ops::builtin();
    register(&mut registry);
    super::run_command(&registry, with_command(std::env::args_os().collect()))
}

/// `cargo bench` appends `--bench`, and measures. `cargo test --benches` only validates.
fn with_command(mut args: Vec<OsString>) -> Vec<OsString> {
    let benching = args.pop_if(|last| last == "--bench").is_some();
    let first = args.get(1).map(|first| first.to_string_lossy());
    let is_flag = |word: &str| word.starts_with('-') && !["-h", "--help"].contains(&word);
    if first.is_none_or(|first| is_flag(&first) || first.ends_with(".toml")) {
        args.insert(1, if benching { "run" } else { "check" }.into());
    }
    args
}

#[cfg(test)]
mod tests {
    #[test]
    fn cargo_gets_a_command_where_it_gives_none() {
        for (given, meant) in [
            ("fft --bench", "fft run"),
            ("fft --only a --bench", "fft run --only a"),
            ("fft mine.toml --bench", "fft run mine.toml"),
            ("fft compare --strict --bench", "fft compare --strict"),
            ("fft --help --bench", "fft --help"),
            ("fft worker", "fft worker"),
            ("fft", "fft check"),
        ] {
            let args = super::with_command(given.split(' ').map(Into::into).collect());
            assert_eq!(args, meant.split(' ').collect::<Vec<_>>());
        }
    }
}
