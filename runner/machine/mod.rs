//! The fingerprint and the ceilings.
