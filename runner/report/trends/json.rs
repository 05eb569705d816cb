//! `history --json`.

use serde_json::{Value, json};

use crate::history::{Finding, Line, Shift, Standing, Trends};

pub fn json(trends: &Trends) -> String {
    let document = json!({
        "series": Vec::from_iter(trends.lines.iter().map(|line| series(trends, line))),
        "findings": Vec::from_iter(trends.findings.iter().map(|it| finding(trends, it))),
        "notes": trends.notes,
    });
    format!("{document:#}")
}

fn series(trends: &Trends, line: &Line) -> Value {
    let shifts = |is_drift: bool| {
        let chosen = line.shifts.iter().filter(|shift| shift.is_drift == is_drift);
        Vec::from_iter(chosen.map(|it| shift(trends, line, it)))
    };
    let (trend, last) = (&line.trend, line.points.len() - 1);
    let mut series = json!({
        "name": line.name,
        "machine": trend.machine_id,
        "unit": trend.unit,
        "better": trend.direction,
        "points": line.points.len(),
        "latest": { "commit": trends.occasion(line, last).name(), "value": line.points[last].value },
        "changes": shifts(false),
        "drifts": shifts(true),
    });
    if let Some(measured) = &trend.measured {
        series["bench"] = json!(trend.bench);
        series["params"] = json!(measured.params);
        series["variant"] = json!(measured.series.variant);
        series["regime"] = json!(measured.series.regime);
        series["threads"] = json!(measured.series.threads);
        series["settings"] = json!(measured.settings);
        series["workload"] = json!(measured.workload);
    }
    series
}

fn shift(trends: &Trends, line: &Line, Shift { step, standing, .. }: &Shift) -> Value {
    let name = |point| trends.occasion(line, point).name();
    json!({
        "commit": name(step.at),
        "ratio": step.ratio,
        "range": [name(step.span[0] - 1), name(step.span[1])],
        "status": standing.name(),
        "reason": if let Standing::Accepted(reason) = standing { Some(reason) } else { None },
    })
}

fn finding(trends: &Trends, finding: &Finding) -> Value {
    let name = |occasion: usize| trends.occasions[occasion].name();
    json!({
        "commit": name(finding.at),
        "range": [name(finding.before), name(finding.after)],
        "link": finding.link,
        "drift": finding.is_drift,
        "fails": finding.is_open,
        "environment": finding.environment,
        "series": Vec::from_iter(finding.members(trends).map(|(line, _)| &line.name)),
    })
}
