//! What a repository holds.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::git::Git;
use crate::model::Commit;

/// The commit that is checked out here, and whether tracked files differ from it.
pub fn checkout_state() -> (Option<Commit>, bool) {
    let repository = Repository::at(Path::new("."), |_| {});
    (repository.head().ok().flatten(), repository.is_dirty().unwrap_or(false))
}

#[derive(Debug)]
pub struct Repository {
    pub git: Git,
    /// Is told of slow steps.
    pub notify: fn(&str),
}

impl Repository {
    pub fn at(folder: &Path, notify: fn(&str)) -> Self {
        Self { git: Git::at(folder), notify }
    }

    /// Nothing before the first commit.
    pub fn head(&self) -> Result<Option<Commit>> {
        let Some(hash) = self.resolve("HEAD")? else { return Ok(None) };
        let branch = self.git.optional(&["symbolic-ref", "--quiet", "HEAD"])?;
        let branch = branch.and_then(|name| name.strip_prefix("refs/heads/").map(String::from));
        Ok(Some(Commit { branch, ..self.commit(&hash)? }))
    }

    /// Untracked files do not count: a stray log would turn the baseline into `HEAD` itself.
    pub fn is_dirty(&self) -> Result<bool> {
        Ok(!self.git.text(&["status", "--porcelain", "--untracked-files=no"])?.is_empty())
    }

    /// The hash of the commit that `revision` names, if this clone has it.
    pub fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let verify = |name: &str| {
            self.git.optional(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])
        };
        // In two steps, because `:/text` would take the suffix for more text.
        match verify(revision)? {
            Some(object) if is_hex(&object) => verify(&format!("{object}^{{commit}}")),
            _ => Ok(None),
        }
    }

    pub fn commit(&self, hash: &str) -> Result<Commit> {
        // `log` hides the parents that a shallow clone lacks; the object itself names them.
        let object = self.git.text(&["cat-file", "commit", hash])?;
        let headers = object.lines().take_while(|line| !line.is_empty());
        let parents = headers.filter_map(|line| line.strip_prefix("parent "));
        let details =
            self.git.text(&["log", "-1", "--no-show-signature", "--format=%cI %s", hash, "--"])?;
        let (time, subject) = details.split_once(' ').unwrap_or((&details, ""));
        Ok(Commit {
            hash: hash.into(),
            parents: parents.map(String::from).collect(),
            branch: None,
            time: time.into(),
            subject: subject.into(),
        })
    }

    /// The first-parent commits that these arguments of `rev-list` select, oldest first.
    pub fn first_parents(&self, selection: &[&str]) -> Result<Vec<String>> {
        let options = ["rev-list", "--first-parent", "--reverse"];
        let hashes = self.git.text(&[&options, selection, &["--"]].concat())?;
        Ok(hashes.lines().map(String::from).collect())
    }

    /// The commits at which a shallow clone's history is cut off. None in a whole clone.
    pub fn boundary(&self) -> Result<Vec<String>> {
        let file = self.git.path(&["--git-path", "shallow"])?;
        if !file.exists() {
            return Ok(Vec::new());
        }
        let hashes = fs::read_to_string(&file).context("cannot read git's `shallow` file")?;
        Ok(hashes.lines().map(String::from).collect())
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(!self.boundary()?.is_empty())
    }

    /// The full names of the refs that these arguments of `for-each-ref` select.
    pub fn refs(&self, selection: &[&str]) -> Result<Vec<String>> {
        let names =
            self.git.text(&[&["for-each-ref", "--format=%(refname)"], selection].concat())?;
        Ok(names.lines().map(String::from).collect())
    }
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
