//! Fills the templates of `index.html` and `summary.md`.

use anyhow::Result;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, UndefinedBehavior, context};

use super::draw::palette;
use super::overview::Overview;
use super::plots::Plot;
use super::section::Section;
use super::table::Table;
use super::text::{self, plural};
use super::{PAGE, SUMMARY, command};
use crate::model::{Crossover, Machine, Run, units};

/// With the template's limits on rows, this holds the summary well under GitHub's 1 MiB.
const SUMMARY_CELL_LIMIT: usize = 600;

pub fn html(
    run: &Run,
    overview: &Overview,
    sections: &[Section],
    plots: &[Vec<Plot>],
    trends: Option<&str>,
) -> Result<String> {
    let sweeps = sections.iter().zip(plots).map(|(section, plots)| sweep(section, plots));
    let context = context! {
        overview => Serde(overview),
        sweeps => sweeps.collect::<Vec<_>>(),
        machine => Serde(machine(run)),
        ceilings => Serde(ceilings(&run.machine)),
        trends,
    };
    render(PAGE, include_str!("../../reports/page.html"), context)
}

/// Fills an HTML template, which also gets the styles.
pub fn render(name: &str, template: &str, context: Value) -> Result<String> {
    let context = context! {
        style => Value::from_safe_string(include_str!("../../reports/style.css").into()),
        dark_plots => Value::from_safe_string(palette::dark_rules()),
        ..context
    };
    let mut environment = environment();
    environment.add_filter("code_spans", |text: &str| Value::from(Serde(text::code_spans(text))));
    // The name's extension turns on HTML escaping.
    Ok(environment.render_named_str(name, template, context)?)
}

pub fn markdown(overview: &Overview) -> Result<String> {
    let mut environment = environment();
    environment.set_formatter(|out, _, value| {
        let text = value.to_string();
        let escaped = || text::markdown(&text::clip(&text, SUMMARY_CELL_LIMIT));
        Ok(out.write_str(&if value.is_safe() { text.clone() } else { escaped() })?)
    });
    environment.add_filter("code_block", |text: &str| {
        Value::from_safe_string(format!("    {}", text::one_line(text)))
    });
    let template = include_str!("../../reports/summary.md.jinja");
    Ok(environment.render_named_str(SUMMARY, template, Serde(overview))? + "\n")
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment
}

fn sweep(section: &Section, plots: &[Plot]) -> Value {
    let plots = plots.iter().map(|plot| {
        // plotters has escaped the text inside it.
        let svg = Value::from_safe_string(plot.svg.clone());
        context! { svg, title => &plot.title, note => &plot.note, file => &plot.file }
    });

    context! {
        about => section.op().map_or("", |op| &op.about),
        crossovers => section.crossovers().iter().map(crossover).collect::<Vec<_>>(),
        flips => section.verdict.flips.clone(),
        plots => plots.collect::<Vec<_>>(),
        table => Serde(Table::new(section)),
        command => command::run(section.run, section.bench),
    }
}

fn crossover(crossover: &Crossover) -> String {
    let [from, to] = crossover.interval.map(units::estimate);
    let winner = crossover.winner_above.name().to_uppercase();
    let (regime, at) = (crossover.regime, units::estimate(crossover.at));
    format!("{regime}: {at} ({from} to {to}), with the {winner} faster above it")
}

fn machine(run: &Run) -> Vec<(&'static str, String)> {
    let Machine { id, cpu, memory_bytes, adapter, environment, .. } = &run.machine;
    let (cores, threads) = (plural(cpu.cores, "core"), plural(cpu.threads, "thread"));
    let adapter_line = adapter.as_ref().map_or("none".into(), |adapter| {
        let memory = if adapter.unified_memory { ", unified memory" } else { "" };
        format!("{}, {}, {}{memory}", adapter.name, adapter.backend, adapter.class)
    });
    let (version, wgpu) = (&environment.breakeven, &environment.wgpu);
    let rows = [
        ("CPU", Some(format!("{}, {cores}, {threads}, {}", cpu.model, cpu.simd))),
        ("Last-level cache", cpu.cache_bytes.map(units::bytes)),
        ("Memory", Some(units::bytes(*memory_bytes))),
        ("Adapter", Some(adapter_line)),
        ("Driver", adapter.as_ref().map(|adapter| adapter.driver.clone())),
        ("System", Some(environment.os.clone())),
        ("Build", Some(format!("breakeven {version}, wgpu {wgpu}, {}", environment.compiler))),
        ("Other load", Some(format!("{:.0}% of the cores", environment.load * 100.0))),
        ("Power", environment.on_battery.map(|yes| if yes { "battery" } else { "mains" }.into())),
        ("Machine id", Some(id.clone())),
        ("Run", Some(format!("{}, {}", run.info.id, units::nanoseconds(run.info.seconds * 1e9)))),
        ("Commit", run.info.commit.as_ref().map(|it| format!("{} {}", it.hash, it.subject))),
    ];
    known(rows)
}

fn ceilings(machine: &Machine) -> Vec<(&'static str, String)> {
    let measured = &machine.ceilings;
    let both = |all: f64, one: f64, unit: fn(f64) -> String| {
        (all > 0.0).then(|| format!("{} ({} on one thread)", unit(all), unit(one)))
    };
    let rate = units::bytes_per_second;
    known([
        ("CPU memory", both(measured.cpu_bandwidth, measured.cpu_bandwidth_one_thread, rate)),
        ("CPU arithmetic", both(measured.cpu_flops, measured.cpu_flops_one_thread, units::flops)),
        ("Adapter memory", measured.gpu_bandwidth.map(rate)),
        ("Adapter arithmetic", measured.gpu_flops.map(units::flops)),
        ("Upload", measured.upload.map(rate)),
        ("Download", measured.download.map(rate)),
        ("One submit and wait", measured.submit_floor_ns.map(units::nanoseconds)),
    ])
}

fn known<'a>(rows: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<(&'a str, String)> {
    rows.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
