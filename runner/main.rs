fn main() -> std::process::ExitCode {
    breakeven::cli::main(breakeven::ops::builtin())
}
