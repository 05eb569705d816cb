//! `breakeven history`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::exit::{Exit, Outcome, bad_input};
use super::report::DEFAULT_DB;
use crate::baseline::Mainline;
use crate::history::{Inquiry, Trends};
use crate::report::{self, trends};
use crate::store::Store;
use crate::suite::{Only, accepted};

#[derive(clap::Args)]
pub struct Args {
    /// Keep the series whose bench, op or imported name matches; `*` stands for any text
    #[arg(long, value_name = "PATTERN")]
    only: Vec<String>,

    /// The branch whose first-parent commits make the trend [default: the default branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Print every series and its changes as JSON
    #[arg(long)]
    json: bool,

    /// Exit 1 if a slow-down stands that nobody has accepted
    #[arg(long)]
    check: bool,

    /// Record the slow-downs that stand as intended, in a file to commit
    #[arg(long, value_name = "REASON", conflicts_with_all = ["json", "check", "out"])]
    accept: Option<String>,

    /// Also write the trends page, history.html, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// The database of runs
    #[arg(long, value_name = "FILE", default_value = DEFAULT_DB)]
    db: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let trends = read(&args.db, args.branch.as_deref(), &args.only, args.out.is_some())
        .map_err(bad_input)?;
    if trends.lines.is_empty() && !args.only.is_empty() {
        return Err(bad_input(anyhow!("--only matches no series; `history --json` lists them")));
    }
    if let Some(reason) = &args.accept {
        super::print(&accept(&trends, reason.trim()).map_err(bad_input)?);
        return Ok(Exit::Done);
    }
    if let Some(out) = &args.out {
        report::check_folder(out).map_err(bad_input)?;
        super::note(&format!("Trends: {}", trends::write(&trends, out)?.display()));
    }
    super::print(&if args.json { trends::json(&trends) } else { trends::terminal(&trends) });
    if args.check && trends.lines.is_empty() {
        return Err(anyhow!("nothing to check: no series is on the main trend").into());
    }
    Ok(if args.check && trends.fails() { Exit::Regressed } else { Exit::Done })
}

/// The trends in a database, as this folder's repository orders and accepts them.
pub fn read(db: &Path, branch: Option<&str>, only: &[String], for_page: bool) -> Result<Trends> {
    let inquiry = Inquiry {
        only: &Only::parse(only)?,
        acceptances: &accepted::read(Path::new(""))?,
        mainline: &Mainline::find(Path::new("."), branch)?,
    };
    let store = Store::open_existing(db)?;
    let earlier = store.kept_steps()?;
    let mut kept = earlier.clone();
    let trends = Trends::new(store.history(for_page)?, &inquiry, &mut kept);
    if kept != earlier {
        store.keep_steps(&earlier, &kept);
    }
    Ok(trends)
}

fn accept(trends: &Trends, reason: &str) -> Result<String> {
    ensure!(!reason.is_empty(), "--accept is blank; say why the slow-down is worth it");
    ensure!(trends.fails(), "no slow-down is left to accept");
    let acceptances = trends.acceptances(reason);
    let written = acceptances.iter().map(|it| accepted::append(Path::new(""), it));
    let written = written.collect::<Result<Vec<_>>>()?.join("\n");
    Ok(format!("{written}\nAdded to {}; commit it.", accepted::FILE))
}
