//! `breakeven compare` and `breakeven accept`, run in scratch repositories.

mod accepting;
mod declared;
mod gate;
mod git;
pub mod rig;
