//! From TOML to benches.
