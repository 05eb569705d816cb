//! nvbench's JSON: each state's mean cold time, with its device as the machine.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Contents, reading};
use crate::model::{Imported, Occasion};

/// The first of these that a state has. They are in seconds.
const TIMES: [&str; 2] = ["nv/cold/time/gpu/mean", "nv/cpu_only/time/cpu/mean"];

#[derive(Deserialize)]
struct Document {
    devices: Vec<Device>,
    benchmarks: Vec<Benchmark>,
}

#[derive(Deserialize)]
struct Device {
    id: i64,
    name: String,
}

#[derive(Deserialize)]
struct Benchmark {
    name: String,
    states: Vec<State>,
}

#[derive(Deserialize)]
struct State {
    name: String,
    device: Option<i64>,
    summaries: Option<Vec<Value>>,
    #[serde(default)]
    is_skipped: bool,
}

pub fn read(text: &str) -> Result<Contents> {
    let Document { devices, benchmarks } = serde_json::from_str(text)?;
    let (mut contents, mut skipped) = (Contents::default(), 0);
    for benchmark in &benchmarks {
        for state in &benchmark.states {
            if state.is_skipped {
                skipped += 1;
                continue;
            }
            let device = devices.iter().find(|device| Some(device.id) == state.device);
            let machine = device.map(|device| device.name.clone()).unwrap_or_default();
            let reading =
                reading(format!("{} {}", benchmark.name, state.name), state.seconds(), "s");
            match contents.entries.iter_mut().find(|entry| entry.occasion.machine == machine) {
                Some(entry) => entry.readings.push(reading),
                None => {
                    let occasion = Occasion { machine, ..Occasion::default() };
                    contents.entries.push(Imported { occasion, readings: vec![reading] });
                }
            }
        }
    }
    contents
        .left_out
        .extend((skipped > 0).then(|| format!("nvbench skipped {skipped} of its states")));
    Ok(contents)
}

impl State {
    fn seconds(&self) -> Option<f64> {
        let summaries = self.summaries.as_ref()?;
        let summary = TIMES.iter().find_map(|tag| summaries.iter().find(|it| it["tag"] == *tag))?;
        let value = &summary["data"].as_array()?.iter().find(|it| it["name"] == "value")?["value"];
        value.as_f64().or_else(|| value.as_str()?.parse().ok())
    }
}
