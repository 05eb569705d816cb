//! Named inputs and outputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::{Array, Dtype, Element};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Array(Arc<Array>),
    /// For data that an op streams, and never holds whole.
    File(PathBuf),
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Arc::new(array))
    }
}

impl From<Arc<Array>> for Value {
    fn from(array: Arc<Array>) -> Self {
        Self::Array(array)
    }
}

impl From<PathBuf> for Value {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

/// A case's inputs, its reference or a variant's output. Clones share their arrays.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data(BTreeMap<String, Value>);

impl Data {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.insert(name, value);
        self
    }

    pub fn insert(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// The values whose names are `chosen`.
    pub fn only(&self, chosen: impl Fn(&str) -> bool) -> Self {
        let mut data = self.clone();
        data.0.retain(|name, _| chosen(name));
        data
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn arrays(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.iter().filter_map(|(name, value)| match value {
            Value::Array(array) => Some((name, &**array)),
            Value::File(_) => None,
        })
    }

    pub fn array(&self, name: &str) -> Result<&Array> {
        match self.0.get(name) {
            Some(Value::Array(array)) => Ok(array),
            _ => bail!("there is no array `{name}`"),
        }
    }

    pub fn slice<T: Element>(&self, name: &str) -> Result<&[T]> {
        self.array(name)?.as_slice().with_context(|| format!("in `{name}`"))
    }

    /// Fails unless the array has `len` elements.
    pub fn slice_of_len<T: Element>(&self, name: &str, len: usize) -> Result<&[T]> {
        match self.slice(name)? {
            values if values.len() == len => Ok(values),
            values => bail!("`{name}` has {} elements, not {len}", values.len()),
        }
    }

    /// The element of an array that holds just one.
    pub fn scalar<T: Element>(&self, name: &str) -> Result<T> {
        Ok(self.slice_of_len(name, 1)?[0])
    }

    pub fn file(&self, name: &str) -> Result<&Path> {
        match self.0.get(name) {
            Some(Value::File(path)) => Ok(path),
            _ => bail!("there is no file `{name}`"),
        }
    }

    /// The array `name`, made if it is new, with whatever an earlier call left in it.
    pub fn array_mut(&mut self, name: &str) -> &mut Array {
        if self.array(name).is_err() {
            self.insert(name, Array::default());
        }
        match self.0.get_mut(name) {
            Some(Value::Array(array)) => Arc::make_mut(array),
            _ => unreachable!("the array was inserted above"),
        }
    }

    /// Room for an output of `len` elements, in memory that calls reuse. It is not cleared.
    pub fn room<T: Element>(&mut self, name: &str, len: usize) -> &mut [T] {
        self.array_mut(name).reuse_as(len)
    }

    /// [`room`](Self::room) for several outputs at once.
    ///
    /// # Panics
    /// If two have the same name.
    pub fn rooms<const N: usize>(&mut self, outputs: [(&str, Dtype, usize); N]) -> [&mut Array; N] {
        self.rooms_from(&outputs).try_into().expect("there is an array for each output")
    }

    pub(crate) fn rooms_from(&mut self, outputs: &[(&str, Dtype, usize)]) -> Vec<&mut Array> {
        for &(name, dtype, len) in outputs {
            self.array_mut(name).reuse(dtype, &[len]);
        }
        let mut found: Vec<_> = outputs.iter().map(|_| None).collect();
        for (name, value) in &mut self.0 {
            let place = outputs.iter().position(|output| output.0 == name);
            if let (Some(place), Value::Array(array)) = (place, value) {
                found[place] = Some(Arc::make_mut(array));
            }
        }
        found.into_iter().map(|array| array.expect("outputs have distinct names")).collect()
    }

    /// Sets an output of one element.
    pub fn set_scalar<T: Element>(&mut self, name: &str, value: T) {
        self.room(name, 1)[0] = value;
    }

    /// Spoils every array and forgets every file, so that a stale answer cannot pass a check.
    pub fn poison(&mut self) {
        self.0.retain(|_, value| match value {
            Value::Array(array) => {
                Arc::make_mut(array).poison();
                true
            }
            Value::File(_) => false,
        });
    }
}
