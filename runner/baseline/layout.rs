//! Where the compiler puts code, which an unrelated edit must not be left to decide.
//!
//! The flags are added by wrapping rustc. Cargo takes `RUSTFLAGS` from only one of four places, so
//! setting any of them could drop the user's own.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Every function starts a cache line.
    First,
    /// Functions, and the blocks within them, lie elsewhere. A real change shows in both layouts.
    /// Only the workspace's own crates are compiled again.
    Second,
}

/// Cargo's variable that names a wrapper, and the wrapper's flags.
type Wrapper = (&'static str, &'static str);

const EVERY_CRATE: Wrapper = ("RUSTC_WRAPPER", "-C llvm-args=-align-all-functions=6");

/// These come later, and so win. Their padding is never executed.
const OWN_CRATES: Wrapper = (
    "RUSTC_WORKSPACE_WRAPPER",
    "-C llvm-args=-align-all-functions=7 -C llvm-args=-align-all-nofallthru-blocks=5",
);

impl Layout {
    pub(super) fn wrappers(self) -> &'static [Wrapper] {
        match self {
            Self::First => &[EVERY_CRATE],
            Self::Second => &[EVERY_CRATE, OWN_CRATES],
        }
    }

    /// Writes the wrappers into `folder`. Each goes on to the user's own, such as sccache.
    pub(super) fn apply(self, build: &mut Command, folder: &Path) -> Result<()> {
        for (variable, flags) in self.wrappers() {
            let (script, users) =
                (folder.join(variable.to_lowercase()), format!("USER_{variable}"));
            fs::write(
                &script,
                format!("#!/bin/sh\nexec ${{{users}:+\"${users}\"}} \"$@\" {flags}\n"),
            )?;
            fs::set_permissions(&script, Permissions::from_mode(0o755))?;
            build.env(variable, script).env(users, env::var_os(variable).unwrap_or_default());
        }
        Ok(())
    }
}
