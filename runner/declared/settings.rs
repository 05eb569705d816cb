//! The combinations of a kernel's constants.

use crate::model::DeclaredKernel;

#[derive(Clone, Default)]
pub struct Setting<'a> {
    /// Each constant's name and formula.
    pub constants: Vec<(&'a str, &'a str)>,
    /// `[TILE=64][WG=32]`, for the constants that have several values. One that has a single value
    /// stays out of the variant's name, so that a change to it is compared.
    pub suffix: String,
}

pub fn all(kernel: &DeclaredKernel) -> Vec<Setting<'_>> {
    let mut settings = vec![Setting::default()];
    for (name, values) in &kernel.constants {
        let extended = settings.iter().flat_map(|setting| {
            values.iter().map(move |value| {
                let mut setting = setting.clone();
                setting.constants.push((name, value));
                if values.len() > 1 {
                    setting.suffix += &format!("[{name}={value}]");
                }
                setting
            })
        });
        settings = extended.collect();
    }
    settings
}
