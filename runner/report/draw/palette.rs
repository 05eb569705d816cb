//! Every colour of every plot. The hues are Okabe and Ito's and Paul Tol's, which readers with
//! any common colour blindness can tell apart.

/// A colour in the light theme, which PNGs use, and in the dark one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ink {
    pub light: u32,
    pub dark: u32,
}

const fn ink(light: u32, dark: u32) -> Ink {
    Ink { light, dark }
}

pub const PAPER: Ink = ink(0xFFFFFF, 0x161B22);
pub const TEXT: Ink = ink(0x1F2328, 0xE6EDF3);
pub const MUTED: Ink = ink(0x59636E, 0x9DA7B3);
pub const GRID: Ink = ink(0xDDE2E8, 0x30363D);
pub const SHADE: Ink = ink(0xF3F1EA, 0x22252A);

pub const ALARM: Ink = ink(0xB3261E, 0xFF8178);

pub const CPU: Ink = ink(0xD55E00, 0xF5803A);
pub const CPU_ONE_THREAD: Ink = ink(0xE69F00, 0xF0C250);
pub const TRANSFER: Ink = ink(0xBB5A9B, 0xE29BC8);
pub const RESIDENT: Ink = ink(0x0072B2, 0x4FA8EC);
pub const CHAINED: Ink = ink(0x009E73, 0x35C9A0);

pub const VARIANTS: [Ink; 5] = [
    ink(0x2B2D6E, 0xC9CBFF),
    ink(0x3FB0D8, 0x2CB5C8),
    ink(0xA69A1E, 0xD8CC50),
    ink(0x7A4A21, 0xB98A63),
    ink(0x8A8F98, 0x8A8F98),
];

/// The usual phases, in the order in which a call passes through them.
pub const PHASES: [(&str, Ink); 6] = [
    ("upload", ink(0x88CCEE, 0x88CCEE)),
    ("prepare", ink(0xDDCC77, 0xDDCC77)),
    ("encode", ink(0x117733, 0x2E9950)),
    ("wait", ink(0x332288, 0x7566D6)),
    ("download", ink(0xCC6677, 0xCC6677)),
    ("compute", ink(0x882255, 0xA83A70)),
];

/// For the phases that variants name themselves.
pub const OTHER_PHASES: [Ink; 3] =
    [ink(0xB4B9C0, 0xC4C9D0), ink(0x44AA99, 0x44AA99), ink(0x555A61, 0x6B7179)];

/// Style rules that turn an inline plot's light colours into their dark counterparts.
pub fn dark_rules() -> String {
    let fixed = [PAPER, TEXT, MUTED, GRID, SHADE, CPU, CPU_ONE_THREAD, TRANSFER, RESIDENT, CHAINED];
    let inks = fixed.into_iter().chain([ALARM]).chain(VARIANTS).chain(PHASES.map(|(_, ink)| ink));
    let rules = inks.chain(OTHER_PHASES).flat_map(|Ink { light, dark }| {
        ["fill", "stroke"]
            .map(|paint| format!("svg [{paint}=\"#{light:06X}\"] {{ {paint}: #{dark:06X} }}\n"))
    });
    rules.collect()
}
