//! The machine that a run was measured on.

use serde::{Deserialize, Serialize};

use super::named_enum;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// A digest of the hardware alone: CPU model, cores, rounded memory, adapter and backend.
    pub id: String,
    pub cpu: Cpu,
    /// What this process may use: the machine's memory, or its container's limit.
    pub memory_bytes: u64,
    pub adapter: Option<Adapter>,
    pub environment: Environment,
    pub ceilings: Ceilings,
}

impl Machine {
    /// Whether it has an adapter that is not software.
    pub fn has_gpu(&self) -> bool {
        self.adapter.as_ref().is_some_and(|adapter| adapter.class != AdapterClass::Software)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cpu {
    pub model: String,
    pub cores: usize,
    /// The threads that this process may use.
    pub threads: usize,
    /// The instruction set that the CPU variants run with.
    pub simd: String,
    /// The size of the last-level cache.
    pub cache_bytes: Option<u64>,
}

named_enum! {
    AdapterClass {
        Hardware = "hardware",
        /// A real GPU behind a hypervisor's driver.
        Virtual = "virtual",
        /// A CPU playing a GPU.
        Software = "software",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adapter {
    pub name: String,
    pub backend: String,
    pub class: AdapterClass,
    pub driver: String,
    /// The CPU and the GPU share memory, so an upload needs no second copy.
    pub unified_memory: bool,
    pub timestamps: bool,
    pub limits: Limits,
}

/// What a kernel has to fit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that one binding can hold.
    pub binding_bytes: u64,
    pub workgroup_bytes: u32,
    pub workgroup_threads: u32,
    /// The narrowest and widest subgroups, where subgroups are offered.
    pub subgroups: Option<[u32; 2]>,
}

/// What can change between two runs on one machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    pub os: String,
    pub compiler: String,
    pub wgpu: String,
    pub breakeven: String,
    /// A debug build slows the CPU side far more than the GPU side, so it gives no verdict.
    pub optimized: bool,
    /// The share of all cores that other programs were using as the run began.
    pub load: f64,
    pub on_battery: Option<bool>,
    /// Sentences on what would make timings noisy, each with its fix.
    pub warnings: Vec<String>,
}

/// The measured best of each side. Rates are per second; GPU figures are absent with no adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ceilings {
    /// Bytes read from memory by all threads.
    pub cpu_bandwidth: f64,
    pub cpu_bandwidth_one_thread: f64,
    pub cpu_flops: f64,
    pub cpu_flops_one_thread: f64,
    pub gpu_bandwidth: Option<f64>,
    pub gpu_flops: Option<f64>,
    /// Bytes from ordinary memory to the device.
    pub upload: Option<f64>,
    /// Bytes from the device to ordinary memory.
    pub download: Option<f64>,
    /// One submit that does nothing, and the wait for it.
    pub submit_floor_ns: Option<f64>,
}
