//! Stands in for the GPU side, in a build without it.

use super::{Neighbours, Options, Policy, Reason, Request};
use crate::data::Array;
use crate::kernels::neighbours::{Method, Search};

pub enum Resident {}

impl Resident {
    pub fn new(_: &Array, _: &Options, _: Option<&Policy>) -> Result<Self, Reason> {
        Err(Reason::NoGpu("breakeven was built without its `gpu` feature".into()))
    }

    pub fn matches(&self, _: &Policy) -> Result<(), Reason> {
        match *self {}
    }

    pub fn admits(&self, _: &Search, _: Method) -> Result<(), Reason> {
        match *self {}
    }

    pub fn run(&self, _: Search, _: Method, _: &Request, _: &mut Neighbours) -> Result<(), Reason> {
        match *self {}
    }
}
