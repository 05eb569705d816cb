//! What a plain WGSL file declares, learnt without a device.

use std::collections::BTreeMap;
use std::error::Error;
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use wgpu::Features;
use wgpu::naga::back::pipeline_constants::process_overrides;
use wgpu::naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, AddressSpace, ArraySize, Expression, Literal, Scalar, TypeInner};

use crate::data::Dtype;

/// What only some adapters have. A device opens with all that its adapter offers.
pub(super) const OPTIONAL: [(&str, Features, Capabilities); 4] = [
    ("subgroups", Features::SUBGROUP, Capabilities::SUBGROUP),
    ("f16", Features::SHADER_F16, Capabilities::SHADER_FLOAT16),
    ("64-bit integers", Features::SHADER_INT64, Capabilities::SHADER_INT64),
    ("f32 atomics", Features::SHADER_FLOAT32_ATOMIC, Capabilities::SHADER_FLOAT32_ATOMIC),
];

/// A valid shader.
pub struct Module {
    wgsl: String,
    module: naga::Module,
    info: ModuleInfo,
}

#[derive(Debug)]
pub struct ShaderError {
    pub message: String,
    /// The bytes at fault.
    pub span: Range<usize>,
    pub label: String,
    pub notes: Vec<String>,
}

pub struct Override {
    pub name: String,
    /// What a pipeline calls it: its `@id`, if it has one.
    pub key: String,
    /// Whether it takes only whole numbers.
    pub whole: bool,
    /// Its default, if that is a plain number.
    pub default: Option<f64>,
}

/// A variable that an entry point uses, and that something must be bound to.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub line: u32,
    pub group: u32,
    pub binding: u32,
    pub storage: bool,
    pub writable: bool,
    pub written: bool,
    /// The least that it can be bound to.
    pub least_bytes: u64,
    /// Of an array that takes its length from its binding.
    pub stride: Option<u64>,
    /// If it is a struct.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    /// If it is a 32-bit number.
    pub dtype: Option<Dtype>,
}

pub struct Workgroup {
    pub size: [u32; 3],
    pub memory_bytes: u64,
}

impl Module {
    pub fn parse(wgsl: &str) -> Result<Self, ShaderError> {
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| {
            let notes = error.notes().map(String::from).collect();
            ShaderError::new(error.message().into(), error.labels().next(), notes)
        })?;
        let info = validate(&module, Capabilities::all())?;
        Ok(Self { wgsl: wgsl.into(), module, info })
    }

    pub fn entry_points(&self) -> Vec<&str> {
        let points = self.module.entry_points.iter();
        points.filter(|it| it.stage == naga::ShaderStage::Compute).map(|it| &*it.name).collect()
    }

    /// The names of all that it can bind, whichever entry point uses them.
    pub fn bindable(&self) -> Vec<&str> {
        let all = self.module.global_variables.iter();
        all.filter_map(|(_, global)| global.binding.and(global.name.as_deref())).collect()
    }

    /// The names of all its structs' fields.
    pub fn fields(&self) -> Vec<&str> {
        let members = self.module.types.iter().flat_map(|(_, it)| match &it.inner {
            TypeInner::Struct { members, .. } => &members[..],
            _ => &[],
        });
        members.filter_map(|member| member.name.as_deref()).collect()
    }

    pub fn overrides(&self) -> Vec<Override> {
        let describe = |(_, constant): (_, &naga::Override)| {
            let name = constant.name.clone()?;
            let kind = self.module.types[constant.ty].inner.scalar_kind();
            Some(Override {
                key: constant.id.map_or(name.clone(), |id| id.to_string()),
                name,
                whole: kind != Some(naga::ScalarKind::Float),
                default: constant.init.and_then(|at| number(&self.module.global_expressions[at])),
            })
        };
        self.module.overrides.iter().filter_map(describe).collect()
    }

    /// The optional features that it uses and `features` lacks.
    pub(super) fn lacks(&self, features: Features) -> Vec<&'static str> {
        let absent = OPTIONAL.iter().filter(|optional| !features.contains(optional.1));
        let used = absent.filter(|it| validate(&self.module, Capabilities::all() - it.2).is_err());
        used.map(|optional| optional.0).collect()
    }

    pub(super) fn wgsl(&self) -> &str {
        &self.wgsl
    }

    pub fn variables(&self, entry: &str) -> Result<Vec<Variable>> {
        let index = self.module.entry_points.iter().position(|point| point.name == entry);
        let uses = self.info.get_entry_point(index.context("there is no such entry point")?);
        let globals = &self.module.global_variables;
        let own = |space| matches!(space, AddressSpace::WorkGroup | AddressSpace::Private);
        let used = globals.iter().filter(|(id, it)| !uses[*id].is_empty() && !own(it.space));
        used.map(|(id, global)| {
            let name = global.name.clone().unwrap_or_default();
            let line = globals.get_span(id).location(&self.wgsl).line_number;
            let place = global.binding.filter(|_| global.space != AddressSpace::Handle);
            let place = place.with_context(|| {
                format!("`{name}`, on line {line}, must be a `var<storage>` or a `var<uniform>`")
            })?;
            let inner = &self.module.types[global.ty].inner;
            Ok(Variable {
                name,
                line,
                group: place.group,
                binding: place.binding,
                storage: global.space != AddressSpace::Uniform,
                writable: global.space.access().contains(naga::StorageAccess::STORE),
                written: uses[id].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC),
                least_bytes: inner.size(self.module.to_ctx()).into(),
                stride: match *inner {
                    TypeInner::Array { size: ArraySize::Dynamic, stride, .. } => {
                        Some(stride.into())
                    }
                    _ => None,
                },
                fields: self.fields_of(inner),
            })
        })
        .collect()
    }

    fn fields_of(&self, inner: &TypeInner) -> Vec<Field> {
        let TypeInner::Struct { members, .. } = inner else { return Vec::new() };
        let field = |member: &naga::StructMember| Field {
            name: member.name.clone().unwrap_or_default(),
            offset: member.offset as usize,
            dtype: match self.module.types[member.ty].inner {
                TypeInner::Scalar(Scalar::U32) => Some(Dtype::U32),
                TypeInner::Scalar(Scalar::I32) => Some(Dtype::I32),
                TypeInner::Scalar(Scalar::F32) => Some(Dtype::F32),
                _ => None,
            },
        };
        members.iter().map(field).collect()
    }

    /// `constants` go by their [`Override::key`].
    pub fn workgroup(&self, entry: &str, constants: &BTreeMap<String, f64>) -> Result<Workgroup> {
        let constants = constants.iter().map(|(key, &value)| (key.clone(), value)).collect();
        let point = Some((naga::ShaderStage::Compute, entry));
        let (module, info) = process_overrides(&self.module, &self.info, point, &constants)
            .map_err(|error| anyhow!("its `override` constants do not work: {error}"))?;
        let uses = info.get_entry_point(0);
        let shared = module.global_variables.iter().filter(|(id, global)| {
            global.space == AddressSpace::WorkGroup && !uses[*id].is_empty()
        });
        let bytes = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()));
        let memory_bytes = bytes.map(|bytes| u64::from(bytes).next_multiple_of(16)).sum();
        Ok(Workgroup { size: module.entry_points[0].workgroup_size, memory_bytes })
    }
}

impl ShaderError {
    fn new(message: String, mark: Option<(naga::Span, &str)>, notes: Vec<String>) -> Self {
        let span = mark.and_then(|(span, _)| span.to_range()).unwrap_or_default();
        Self { message, span, label: mark.map_or("", |(_, label)| label).into(), notes }
    }
}

fn validate(module: &naga::Module, capabilities: Capabilities) -> Result<ModuleInfo, ShaderError> {
    Validator::new(ValidationFlags::all(), capabilities).validate(module).map_err(|error| {
        let first: &dyn Error = error.as_inner();
        let causes = std::iter::successors(Some(first), |&cause| cause.source());
        let mut causes: Vec<_> = causes.map(ToString::to_string).collect();
        // Causes and places both run from the whole function to the expression at fault.
        let mark = error.spans().last().map(|(span, _)| (*span, ""));
        ShaderError::new(causes.pop().unwrap_or_default(), mark, causes)
    })
}

fn number(expression: &Expression) -> Option<f64> {
    match *expression {
        Expression::Literal(Literal::U32(value)) => Some(value.into()),
        Expression::Literal(Literal::I32(value)) => Some(value.into()),
        Expression::Literal(Literal::F32(value)) => Some(value.into()),
        Expression::Literal(Literal::Bool(value)) => Some(u8::from(value).into()),
        _ => None,
    }
}
