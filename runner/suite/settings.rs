//! The keys that mean the same whatever the op.

use std::time::Duration;

use super::fault::Parsed;
use super::node::Node;
use super::param;
use crate::model::{Bench, Cache, ParamKind, Upload};

const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// A turn of calls this far apart still ends within the default timeout.
const MAX_IDLE: Duration = Duration::from_secs(2);

/// Sets `key`, if it is one of them.
pub fn apply(bench: &mut Bench, key: &str, node: &Node) -> Parsed<()> {
    match key {
        "seed" => bench.template.seed = param::count(key, node, 0)? as u64,
        "threads" => bench.template.threads = Some(param::count(key, node, 1)? as usize),
        "upload" => {
            let names: Vec<_> = Upload::ALL.iter().map(|upload| upload.name()).collect();
            bench.template.upload = Upload::ALL[param::choice(key, node, &names)?];
        }
        "cache" => {
            let names: Vec<_> = Cache::ALL.iter().map(|cache| cache.name()).collect();
            bench.template.cache = Cache::ALL[param::choice(key, node, &names)?];
        }
        "recall" => {
            bench.template.recall = param::read(key, &ParamKind::Fraction, node)?.as_number()
        }
        "formerly" => bench.formerly = Some(name(node)?.into()),
        "margin" => bench.margin = margin(node)?,
        "threshold" => bench.threshold = threshold(node)?,
        "gate" => bench.gate = param::flag(node)?,
        "timeout" => bench.timeout = duration(key, node, MAX_TIMEOUT)?,
        "idle" => bench.template.idle_ns = Some(duration(key, node, MAX_IDLE)?.as_nanos() as u64),
        _ => {}
    }
    Ok(())
}

pub fn name(node: &Node) -> Parsed<&str> {
    let name = node.text("a name")?;
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(node.expected("a name of one line that is not blank"));
    }
    Ok(name)
}

fn margin(node: &Node) -> Parsed<f64> {
    let margin = param::number("margin", node, Some(1.0))
        .map_err(|fault| fault.note("it is a ratio: for a GPU that is 20% faster, write 1.2"))?;
    Ok(margin.as_number().unwrap_or_default())
}

/// A bare 0.5 could be half a percent or a half, so the sign is required.
fn threshold(node: &Node) -> Parsed<f64> {
    match param::percentage(node) {
        Some(threshold) if threshold >= 0.0 => Ok(threshold),
        Some(_) => Err(param::out_of_range("threshold", node, "0% or more")),
        None => Err(node.expected(r#"a percentage such as "3%""#)),
    }
}

fn duration(key: &str, node: &Node, most: Duration) -> Parsed<Duration> {
    const EXPECTED: &str = r#"a time such as "20ms", "90s" or "5m""#;
    let text = node.text(EXPECTED)?;
    let duration = humantime::parse_duration(text)
        .map_err(|error| node.expected(EXPECTED).label(error.to_string()))?;
    if duration.is_zero() || duration > most {
        let range = format!("more than 0s, and at most {}", humantime::format_duration(most));
        return Err(param::out_of_range(key, node, &range));
    }
    Ok(duration)
}
