//! A branch of the remote that holds run files, so that history outlives CI runners.
//!
//! Files are only added, each under its run's id, and no push is forced. So a job that loses a race
//! adds its files again on top of the winner's, and nothing can conflict.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::git::Git;
use super::repository::Repository;
use crate::store::run_file::EXTENSION;

const FOLDER: &str = "runs/";
/// Failures with the branch unmoved, after which a push is taken to be refused.
const MOST_REFUSALS: u32 = 4;
const MOST_ATTEMPTS: u32 = 200;

pub struct DataBranch {
    repository: Repository,
    remote: String,
    name: String,
    tip: Option<String>,
    /// The blob of each run's file, by the run's id.
    files: BTreeMap<String, String>,
}

impl DataBranch {
    /// Fetches the branch, which need not exist yet.
    pub fn open(folder: &Path, name: &str) -> Result<Self> {
        let root = Git::at(folder).path(&["--show-toplevel"]);
        let repository =
            Repository::at(&root.context("a data branch needs a git checkout")?, |_| {});
        let is_name =
            repository.git.optional(&["check-ref-format", &format!("refs/heads/{name}")])?;
        ensure!(is_name.is_some(), "`{name}` is no name for a branch");
        let remote = repository.remote()?;
        let mut branch =
            Self { repository, remote, name: name.into(), tip: None, files: BTreeMap::new() };
        branch.fetch()?;
        Ok(branch)
    }

    /// Oldest first, since ids start with their time.
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.files.keys()
    }

    pub fn has(&self, id: &str) -> bool {
        self.files.contains_key(id)
    }

    pub fn read(&self, id: &str) -> Result<Vec<u8>> {
        self.repository.git.run(&["cat-file", "blob", &self.files[id]], Stdio::null())
    }

    /// Pushes run files, given with their ids, as one commit.
    pub fn add(&mut self, files: impl Iterator<Item = Result<(String, Vec<u8>)>>) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut blobs = BTreeMap::new();
        for file in files {
            let ((id, bytes), path) = (file?, scratch.path().join("file"));
            fs::write(&path, bytes)?;
            let blob = self
                .repository
                .git
                .run(&["hash-object", "-w", "--stdin"], fs::File::open(path)?.into())?;
            blobs.insert(id, String::from_utf8(blob)?.trim_end().to_owned());
        }
        let (mut attempts, mut refusals) = (0, 0);
        loop {
            blobs.retain(|id, _| !self.has(id));
            if blobs.is_empty() {
                return Ok(());
            }
            let commit = self.commit(&blobs, scratch.path())?;
            let target = format!("{commit}:refs/heads/{}", self.name);
            let options = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--"];
            let Err(error) =
                self.repository.git.text(&[&options[..], &[&self.remote, &target]].concat())
            else {
                self.tip = Some(commit);
                self.files.extend(blobs);
                return Ok(());
            };
            attempts += 1;
            // At random, so that jobs that collided do not meet again.
            let pause = u64::from(uuid::Uuid::now_v7().as_bytes()[15]) * u64::from(attempts.min(8));
            std::thread::sleep(Duration::from_millis(50 + pause));
            let before = self.tip.clone();
            self.fetch()?;
            refusals = if self.tip == before { refusals + 1 } else { 0 };
            if refusals == MOST_REFUSALS || attempts == MOST_ATTEMPTS {
                let cause =
                    format!("cannot push to `{}`; the job needs leave to write to it", self.name);
                return Err(error.context(cause));
            }
        }
    }

    fn fetch(&mut self) -> Result<()> {
        let (git, wanted) = (&self.repository.git, format!("refs/heads/{}", self.name));
        let listing = git.text(&["ls-remote", "--", &self.remote, &wanted])?;
        if !listing.lines().any(|line| line.split('\t').nth(1) == Some(&wanted)) {
            return Ok(());
        }
        // A ref of our own tells the remote what is here already.
        let kept = format!("refs/breakeven/{}", self.name);
        let options = ["fetch", "--quiet", "--no-tags", "--no-filter", "--no-write-fetch-head"];
        let refspec = format!("+{wanted}:{kept}");
        let rest = ["--no-recurse-submodules", "--refmap=", "--", &self.remote, &refspec];
        git.text(&[&options[..], &rest].concat())?;
        let tip = git.text(&["rev-parse", &kept])?;

        let records =
            git.records(&["ls-tree", "-r", "-z", "--format=%(objectname) %(path)", &tip])?;
        let file = |record: &Vec<u8>| {
            let (blob, path) = str::from_utf8(record).ok()?.split_once(' ')?;
            let name = path.strip_prefix(FOLDER)?.rsplit('/').next()?;
            Some((name.strip_suffix(EXTENSION)?.to_owned(), blob.to_owned()))
        };
        self.files = records.iter().filter_map(file).collect();
        ensure!(
            records.is_empty() || !self.files.is_empty(),
            "`{}` holds other files than runs; name a new branch with --data-branch",
            self.name
        );
        self.tip = Some(tip);
        Ok(())
    }

    fn commit(&self, blobs: &BTreeMap<String, String>, scratch: &Path) -> Result<String> {
        let git = self.repository.git.clone().with_index(&scratch.join("index"));
        git.text(&["read-tree", self.tip.as_deref().unwrap_or("--empty")])?;
        // In folders by the start of the id, so that a commit rewrites only a small tree.
        let entry = |(id, blob)| format!("100644 {blob}\t{FOLDER}{id:.4}/{id}{EXTENSION}\n");
        let list = scratch.join("entries");
        fs::write(&list, blobs.iter().map(entry).collect::<String>())?;
        git.run(&["update-index", "--index-info"], fs::File::open(list)?.into())?;
        let tree = git.text(&["write-tree"])?;

        let message = match blobs.keys().collect::<Vec<_>>()[..] {
            [id] => format!("Add run {id}"),
            _ => format!("Add {} runs", blobs.len()),
        };
        let mut arguments = vec!["commit-tree", "--no-gpg-sign", "-m", &message, &tree];
        arguments.extend(self.tip.iter().flat_map(|tip| ["-p", tip]));
        let names = ["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|key| (key, "breakeven"));
        let addresses =
            ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|key| (key, "breakeven@invalid"));
        let identity = names.into_iter().chain(addresses);
        identity.fold(git, |git, (key, value)| git.with(key, value.as_ref())).text(&arguments)
    }
}
