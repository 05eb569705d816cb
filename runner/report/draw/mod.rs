//! Charts that know nothing of benchmarks: laid out as a scene, then painted as SVG or PNG.

mod axis;
mod bars;
mod figure;
mod lines;
mod paint;
pub mod palette;
mod scene;

pub use axis::Axis;
pub use bars::{Bar, BarChart, BarGroup};
pub use figure::{Chart, Figure, Key};
pub use lines::{Line, LineChart, Mark, Point, Stroke};
pub use scene::{Dash, Marker};
