//! Records what built this binary, for the fingerprint.

use std::env;
use std::process::Command;

fn main() {
    let rustc = env::var("RUSTC").expect("cargo sets RUSTC");
    let version = Command::new(rustc).arg("--version").output().expect("rustc runs").stdout;
    println!("cargo::rustc-env=BREAKEVEN_RUSTC={}", String::from_utf8_lossy(&version).trim());

    let level = env::var("OPT_LEVEL").expect("cargo sets OPT_LEVEL");
    println!("cargo::rustc-env=BREAKEVEN_OPT_LEVEL={level}");

    // wgpu does not export its version. The package ships its lock file.
    let lock = std::fs::read_to_string("Cargo.lock").unwrap_or_default();
    let mut lines = lock.lines().skip_while(|line| *line != r#"name = "wgpu""#);
    let wgpu = lines.nth(1).and_then(|line| line.split('"').nth(1)).unwrap_or("unknown");
    println!("cargo::rustc-env=BREAKEVEN_WGPU={wgpu}");
    println!("cargo::rerun-if-changed=Cargo.lock");
}
