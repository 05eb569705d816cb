//! Which commit is the baseline.

use anyhow::{Result, bail};

use super::Mainline;
use super::obstacle::Obstacle;
use super::repository::{Repository, is_hex};
use crate::model::Commit;

/// Where GitHub and GitLab keep the trial merge of a request, as is and as CI fetches it.
const TRIAL_MERGE_REFS: [&str; 2] = ["refs/**/pull/*/merge", "refs/**/merge-requests/*/merge"];

/// The hash of the commit that the user named.
pub fn named(repository: &Repository, revision: &str) -> Result<String> {
    if let Some(hash) = repository.resolve(revision)? {
        return Ok(hash);
    }
    // `main~2` is a name, and steps back from it.
    let (name, steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
    let plain = !name.is_empty() && !name.starts_with('-');
    let start = if plain { find_name(repository, name)? } else { None };
    let found = match start {
        Some(start) => {
            repository.deepen_until(|| repository.resolve(&format!("{start}{steps}")))?
        }
        None => None,
    };
    Ok(found.ok_or_else(|| Obstacle::BadRevision(revision.into()))?)
}

/// Looks here, among the remote's branches, and in what a shallow clone left out.
fn find_name(repository: &Repository, name: &str) -> Result<Option<String>> {
    let remote = repository.remote()?;
    for known in [name, &format!("refs/remotes/{remote}/{name}")] {
        if let Some(hash) = repository.resolve(known)? {
            return Ok(Some(hash));
        }
    }
    if !repository.is_shallow()? {
        return Ok(None);
    }
    if is_hex(name) && name.len() >= 40 {
        repository.fetch_commit(name)?;
        return repository.resolve(name);
    }
    let branch = name.strip_prefix(&format!("{remote}/")).unwrap_or(name);
    let refs = [name.into(), format!("refs/tags/{name}"), format!("refs/heads/{branch}")];
    match repository.fetch_ref(&refs)? {
        None if is_hex(name) => repository.deepen_until(|| repository.resolve(name)),
        found => Ok(found),
    }
}

/// The hash of the commit before the work in hand.
pub fn default(repository: &Repository) -> Result<String> {
    let head = repository.head()?.ok_or(Obstacle::NothingToCompare("there is no commit yet"))?;
    if is_trial_merge(repository, &head)? {
        return first_parent(repository, &head);
    }
    let default_branch = default_branch(repository)?;
    if head.branch.as_ref() != Some(&default_branch) {
        let base = merge_base(repository, &head.hash, &tips(repository, &default_branch)?)?;
        // Detached at a commit of the default branch is as good as on it.
        if base != head.hash || head.branch.is_some() {
            return Ok(base);
        }
    }
    if repository.is_dirty()? { Ok(head.hash) } else { first_parent(repository, &head) }
}

/// Whether a forge made `head` by merging a pull request into its base, whichever branch that is.
///
/// Not every detached merge is one: when a branch merges the default branch in, its first parent
/// already holds the branch's slow-downs.
fn is_trial_merge(repository: &Repository, head: &Commit) -> Result<bool> {
    let (None, [base, request]) = (&head.branch, &head.parents[..]) else { return Ok(false) };
    let selection = [&["--points-at", &head.hash], &TRIAL_MERGE_REFS[..]].concat();
    Ok(head.subject == format!("Merge {request} into {base}")
        || !repository.refs(&selection)?.is_empty())
}

fn first_parent(repository: &Repository, head: &Commit) -> Result<String> {
    let first_commit = Obstacle::NothingToCompare("this is the first commit");
    let parent = head.parents.first().ok_or(first_commit)?;
    repository.fetch_commit(parent)?;
    Ok(parent.clone())
}

/// What the remote said when it was cloned, or says now; failing both, the only likely branch.
fn default_branch(repository: &Repository) -> Result<String> {
    let tracking = format!("refs/remotes/{}/", repository.remote()?);
    if let Some(name) = repository.recorded_default_branch()? {
        return Ok(name);
    }
    if let Some(name) = repository.remote_default_branch()? {
        return Ok(name);
    }
    let refs = repository.refs(&["refs/heads/", &tracking])?;
    let names =
        refs.iter().filter_map(|r| r.strip_prefix("refs/heads/").or(r.strip_prefix(&tracking)));
    let mut names: Vec<_> = names.collect();
    // A clone's only branch may be any of its remote's.
    if names.len() > 1 || !repository.git.text(&["remote"])?.is_empty() {
        names.retain(|name| Mainline::USUAL_NAMES.contains(name));
    }
    names.sort_unstable();
    names.dedup();
    match names[..] {
        [name] => Ok(name.into()),
        // Fails with the command to run, since the remote did not answer above.
        [] if repository.is_shallow()? => {
            repository.fetch_ref(&["HEAD".into()])?;
            bail!(Obstacle::UnknownDefaultBranch)
        }
        _ => bail!(Obstacle::UnknownDefaultBranch),
    }
}

/// Both the local and the remote tip, since either may be behind the other.
fn tips(repository: &Repository, branch: &str) -> Result<Vec<String>> {
    let local = format!("refs/heads/{branch}");
    let tracking = format!("refs/remotes/{}/{branch}", repository.remote()?);
    let known = [repository.resolve(&local)?, repository.resolve(&tracking)?];
    if known.iter().any(Option::is_some) {
        return Ok(known.into_iter().flatten().collect());
    }
    Ok(vec![repository.fetch_ref(&[local])?.ok_or(Obstacle::UnknownDefaultBranch)?])
}

fn merge_base(repository: &Repository, head: &str, tips: &[String]) -> Result<String> {
    let commits: Vec<_> = [head].into_iter().chain(tips.iter().map(String::as_str)).collect();
    let base = repository.deepen_until(|| {
        let Some(base) = repository.git.optional(&[&["merge-base"], &commits[..]].concat())? else {
            return Ok(None);
        };
        // Where history is cut off above the base, a later one may be hidden behind the cut.
        let above =
            repository.git.text(&[&["rev-list"], &commits[..], &["--not", &base]].concat())?;
        let certain = !repository.boundary()?.iter().any(|cut| above.contains(cut));
        Ok(certain.then_some(base))
    })?;
    let unrelated = "this commit shares no history with the default branch; give --baseline REV";
    Ok(base.ok_or(Obstacle::NothingToCompare(unrelated))?)
}
