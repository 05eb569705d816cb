//! Asking the `git` program about the checkout, without changing it.

use std::process::Command;

use crate::model::Commit;

/// The commit that is checked out here, and whether tracked files differ from it.
pub fn checkout_state() -> (Option<Commit>, bool) {
    let changes = git(&["status", "--porcelain", "--untracked-files=no"]);
    (head(), changes.is_some_and(|changes| !changes.is_empty()))
}

fn head() -> Option<Commit> {
    let details =
        git(&["log", "-1", "--no-show-signature", "--format=%H%n%P%n%cI%n%s", "HEAD", "--"])?;
    let mut lines = details.lines().map(String::from);
    Some(Commit {
        hash: lines.next()?,
        parents: lines.next()?.split_whitespace().map(String::from).collect(),
        time: lines.next()?,
        subject: lines.next().unwrap_or_default(),
        branch: git(&["symbolic-ref", "--quiet", "--short", "HEAD"]),
    })
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("--no-optional-locks").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().into())
}
