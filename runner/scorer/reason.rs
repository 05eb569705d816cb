//! Why a call ran where it did.

use std::fmt;

use crate::model::units;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// The policy's times for such a call chose the side.
    Measured {
        cpu_ns: f64,
        gpu_ns: f64,
    },
    /// The request named the side.
    Asked,
    NoPolicy,
    /// The file cannot be read, or its times cannot be trusted.
    BadPolicy(String),
    OtherMachine(String),
    /// The policy has no times from both sides for such a call.
    Unmeasured(String),
    NoGpu(String),
    /// This call exceeds the adapter's limits.
    TooLarge(String),
    /// The device was lost, or reported an error. It is not used again.
    GpuFailed(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let measure = "`breakeven run vectors`, and then `breakeven export --format policy`";
        match self {
            Self::Measured { cpu_ns, gpu_ns } => {
                let [cpu, gpu] = [*cpu_ns, *gpu_ns].map(units::nanoseconds);
                write!(f, "the policy expects {cpu} on the CPU and {gpu} on the GPU")
            }
            Self::Asked => write!(f, "the request named the side"),
            Self::NoPolicy => write!(f, "there is no policy; make one with {measure}"),
            Self::BadPolicy(why) => write!(f, "the policy is unusable: {why}"),
            Self::OtherMachine(why) => {
                write!(f, "the policy is another machine's: {why}; make one here with {measure}")
            }
            Self::Unmeasured(settings) => write!(
                f,
                "the policy has no times from both sides for such calls; measure with {settings}"
            ),
            Self::NoGpu(why) => write!(f, "there is no GPU to use: {why}"),
            Self::TooLarge(why) => write!(f, "the call is too large for the GPU: {why}"),
            Self::GpuFailed(why) => write!(f, "the GPU failed: {why}"),
        }
    }
}
