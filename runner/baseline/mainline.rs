//! The first-parent commits of the default branch, by which trends are ordered.
//!
//! It asks only the clone, and never the network.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;

use anyhow::Result;

use super::obstacle::Obstacle;
use super::repository::{Repository, is_hex};

/// Empty outside a git checkout.
#[derive(Debug, Default)]
pub struct Mainline {
    pub branch: Option<String>,
    /// Whether older commits may be missing.
    pub is_shallow: bool,
    ranks: BTreeMap<String, usize>,
    tip: String,
    /// The repository's address for a browser.
    site: Option<String>,
    repository: Option<Repository>,
}

impl Mainline {
    pub const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];

    /// The line of `branch`, or else of the default branch.
    pub fn find(folder: &Path, branch: Option<&str>) -> Result<Self> {
        let repository = Repository::at(folder, |_| {});
        let Ok(Some(head)) = repository.head() else {
            return Ok(Self { branch: branch.map(String::from), ..Self::default() });
        };
        let names: Vec<String> = match branch {
            Some(branch) => vec![branch.into()],
            None => (repository.recorded_default_branch()?.into_iter())
                .chain(Self::USUAL_NAMES.map(String::from))
                .chain([head.branch.unwrap_or("HEAD".into())])
                .collect(),
        };
        let remote = repository.remote()?;
        for name in names {
            // The longer of the two, since either may be behind the other.
            let mut commits = Vec::new();
            for revision in [name.clone(), format!("refs/remotes/{remote}/{name}")] {
                let Some(tip) = repository.resolve(&revision)? else { continue };
                let line = repository.first_parents(&[&tip])?;
                commits = std::cmp::max_by_key(line, commits, Vec::len);
            }
            let Some(tip) = commits.last().cloned() else { continue };
            let address = repository.git.optional(&["remote", "get-url", "--", &remote])?;
            return Ok(Self {
                branch: Some(name),
                is_shallow: repository.is_shallow()?,
                ranks: commits.into_iter().zip(0..).collect(),
                tip,
                site: address.as_deref().and_then(site),
                repository: Some(repository),
            });
        }
        Err(Obstacle::BadRevision(branch.unwrap_or("HEAD").into()).into())
    }

    /// How many commits of the line come before this one. The hash may be abbreviated.
    pub fn rank(&self, hash: &str) -> Option<usize> {
        let mut later = self.ranks.range::<str, _>((Bound::Included(hash), Bound::Unbounded));
        let (full, rank) = later.next()?;
        (hash.len() >= 7 && full.starts_with(hash)).then_some(*rank)
    }

    /// Whether the clone has this commit, on the line or off it.
    pub fn knows(&self, hash: &str) -> bool {
        let has = |repository: &Repository| matches!(repository.resolve(hash), Ok(Some(_)));
        is_hex(hash) && self.repository.as_ref().is_some_and(has)
    }

    /// The rank of the first commit in which `file` holds `text`.
    pub fn arrival(&self, file: &str, text: &str) -> Option<usize> {
        let search = format!("-S{text}");
        let log = ["log", "--first-parent", "--no-show-signature", "--no-patch", "--format=%H"];
        let arguments = [&log[..], &[&search, &self.tip, "--", file]].concat();
        self.rank(self.repository.as_ref()?.git.text(&arguments).ok()?.lines().last()?)
    }

    /// A page that shows the commits after `from`, up to `to`.
    pub fn link(&self, from: &str, to: &str) -> Option<String> {
        let is_range = self.rank(from)? < self.rank(to)?;
        self.site.as_ref().filter(|_| is_range).map(|site| format!("{site}/compare/{from}...{to}"))
    }
}

/// Without the user or token that the remote's address may hold.
fn site(address: &str) -> Option<String> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let (authority, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
    let host = authority.rsplit('@').next()?;
    let host = if scheme.starts_with("http") { host } else { host.split(':').next()? };
    let path = path.trim_matches('/').trim_end_matches(".git");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~/:".contains(c);
    (host.contains('.') && !host.contains('/') && host.chars().chain(path.chars()).all(is_plain))
        .then(|| format!("https://{host}/{path}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_holds_no_secret() {
        for address in [
            "git@example.com:a/b.git",
            "ssh://git@example.com:22/a/b",
            "https://me:secret@example.com/a/b.git/",
        ] {
            assert_eq!(super::site(address).unwrap(), "https://example.com/a/b");
        }
        for address in ["/srv/a.git", "file:///srv/a.git", "../a.b/c:d"] {
            assert_eq!(super::site(address), None);
        }
    }
}
