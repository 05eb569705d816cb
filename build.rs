//! Records what built this binary, for the fingerprint, and lists the Python files to embed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let rustc = env::var("RUSTC").expect("cargo sets RUSTC");
    let version = Command::new(rustc).arg("--version").output().expect("rustc runs").stdout;
    println!("cargo::rustc-env=BREAKEVEN_RUSTC={}", String::from_utf8_lossy(&version).trim());

    let level = env::var("OPT_LEVEL").expect("cargo sets OPT_LEVEL");
    println!("cargo::rustc-env=BREAKEVEN_OPT_LEVEL={level}");

    // wgpu does not export its version. The package ships its lock file.
    let lock = fs::read_to_string("Cargo.lock").unwrap_or_default();
    let mut lines = lock.lines().skip_while(|line| *line != r#"name = "wgpu""#);
    let wgpu = lines.nth(1).and_then(|line| line.split('"').nth(1)).unwrap_or("unknown");
    println!("cargo::rustc-env=BREAKEVEN_WGPU={wgpu}");
    println!("cargo::rerun-if-changed=Cargo.lock");

    list_python_files();
}

fn list_python_files() {
    let entry = |path: PathBuf| {
        let name = path.strip_prefix("peers").expect("it was found there");
        let inside = Path::new("/").join(&path);
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {inside:?}))),\n")
    };
    let mut entries = Vec::new();
    for folder in ["peers/breakeven", "peers/breakeven/embedded"] {
        let paths = fs::read_dir(folder).expect("the package has it").flatten().map(|it| it.path());
        entries.extend(
            paths
                .filter(|path| path.extension().is_some_and(|it| it == "py" || it == "cu"))
                .map(entry),
        );
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("python_files.rs"), format!("&[{}]", entries.concat())).expect("it writes");
    println!("cargo::rerun-if-changed=peers/breakeven");
}
