//! A program with ops of its own, as another crate would write it.

mod faulty;
mod ops;

fn main() -> std::process::ExitCode {
    let mut registry = ops::registry();
    faulty::register(&mut registry);
    breakeven::cli::main(registry)
}
