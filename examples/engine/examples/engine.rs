//! `engine serve POLICY [ROWS]`, or `engine audit POLICY [MOST_ROWS]`.

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let rows = |default| match arguments.get(2) {
        Some(rows) => rows.parse().with_context(|| format!("`{rows}` is not a number of rows")),
        None => Ok(default),
    };
    match &arguments[..] {
        [mode, policy, ..] if mode == "serve" => {
            println!("{}", engine::serve(policy.as_ref(), rows(100_000)?)?.join("\n"));
        }
        #[cfg(feature = "gpu")]
        [mode, policy, ..] if mode == "audit" => {
            let (good, calls) = engine::audit::audit(policy.as_ref(), rows(500_000)?)?;
            println!("The choice was within 10% of the faster side in {good} calls of {calls}.");
        }
        _ => bail!(
            "usage: engine serve POLICY [ROWS], or with `gpu`: engine audit POLICY [MOST_ROWS]"
        ),
    }
    Ok(())
}
