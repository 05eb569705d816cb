//! Fetching what a clone lacks. Only objects arrive: no ref moves, not even `FETCH_HEAD`.

use anyhow::Result;

use super::obstacle::Obstacle;
use super::repository::Repository;
use crate::measure::Interrupted;

/// Most branches are short, so a little history is tried before all of it.
const DEEPENINGS: [&str; 2] = ["--deepen=64", "--unshallow"];

const OBJECTS_ONLY: [&str; 6] = [
    "--quiet",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--refmap=",
];

impl Repository {
    /// `origin`, unless there are only others.
    pub fn remote(&self) -> Result<String> {
        let remotes = self.git.text(&["remote"])?;
        let origin = remotes.lines().find(|&name| name == "origin");
        Ok(origin.or(remotes.lines().next()).unwrap_or("origin").into())
    }

    /// The default branch, as the remote named it when it was cloned.
    pub fn recorded_default_branch(&self) -> Result<Option<String>> {
        let tracking = format!("refs/remotes/{}/", self.remote()?);
        let recorded = self.git.optional(&["symbolic-ref", "-q", &format!("{tracking}HEAD")])?;
        Ok(recorded.and_then(|name| name.strip_prefix(&tracking).map(String::from)))
    }

    /// The default branch, if the remote can be reached.
    pub fn remote_default_branch(&self) -> Result<Option<String>> {
        let listing =
            self.git.optional(&["ls-remote", "--symref", "--", &self.remote()?, "HEAD"])?;
        let name = |line: &str| {
            Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned())
        };
        Ok(listing.and_then(|listing| listing.lines().find_map(name)))
    }

    /// Fetches the first of these refs that the remote has, and gives its commit.
    pub fn fetch_ref(&self, refs: &[String]) -> Result<Option<String>> {
        let remote = self.remote()?;
        let mut arguments = vec!["ls-remote", "--", &remote];
        arguments.extend(refs.iter().map(String::as_str));
        let listing = self.ask_remote(&arguments, &self.everything()?)?;
        let listed: Vec<_> = listing.lines().filter_map(|line| line.split_once('\t')).collect();
        let found = refs.iter().find_map(|wanted| listed.iter().find(|(_, name)| name == wanted));
        let Some((hash, _)) = found else { return Ok(None) };
        self.fetch_commit(hash)?;
        self.resolve(hash)
    }

    /// Does nothing if the commit is here already.
    pub fn fetch_commit(&self, hash: &str) -> Result<()> {
        if self.resolve(hash)?.is_some() {
            return Ok(());
        }
        // A depth would make a whole clone shallow.
        let depth = if self.is_shallow()? { "--depth=1" } else { "--no-tags" };
        self.fetch(depth, &[hash.into()], &format!("{depth} {} {hash}", quote(&self.remote()?)))
    }

    /// Fetches more of a shallow clone's history until `find` finds, or there is no more.
    pub fn deepen_until<T>(&self, find: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
        for deepening in DEEPENINGS {
            let (found, boundary) = (find()?, self.boundary()?);
            if found.is_some() || boundary.is_empty() {
                return Ok(found);
            }
            self.fetch(deepening, &boundary, &self.everything()?)?;
        }
        find()
    }

    /// The arguments of a `git fetch` after which nothing more can be missing.
    fn everything(&self) -> Result<String> {
        let remote = self.remote()?;
        let depth = if self.is_shallow()? { "--unshallow " } else { "" };
        let branches = quote(&format!("+refs/heads/*:refs/remotes/{remote}/*"));
        Ok(format!("{depth}--tags {} {branches}", quote(&remote)))
    }

    fn fetch(&self, depth: &str, hashes: &[String], by_hand: &str) -> Result<()> {
        let remote = self.remote()?;
        (self.notify)(&format!("Fetching missing history from {remote}"));
        let mut arguments = [&["fetch"], &OBJECTS_ONLY[..], &[depth, "--", &remote]].concat();
        arguments.extend(hashes.iter().map(String::as_str));
        self.ask_remote(&arguments, by_hand).map(drop)
    }

    /// `by_hand` is what the user should give `git fetch` if this fails.
    fn ask_remote(&self, arguments: &[&str], by_hand: &str) -> Result<String> {
        self.git.text(arguments).map_err(|error| {
            if error.is::<Interrupted>() {
                return error;
            }
            let folder = quote(&self.git.folder.to_string_lossy());
            let command = format!("git -C {folder} fetch {by_hand}");
            Obstacle::MissingHistory { cause: format!("{error:#}"), command }.into()
        })
    }
}

/// One word of a shell command.
fn quote(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
