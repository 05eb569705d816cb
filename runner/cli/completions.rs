//! `breakeven completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "breakeven", &mut script);
    super::print(&String::from_utf8_lossy(&script));
    Ok(Exit::Done)
}
