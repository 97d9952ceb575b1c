//! Which release of CUDA brought what a case may use. Each function's is in its table.

use crate::case::{Case, Format, Reduction, Setting, Step, SurfaceInstruction};
use serde::{Deserialize, Serialize};
use std::fmt;

/// As `cuDriverGetVersion` gives it: 12020 is 12.2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32);

impl Version {
    /// Of a driver that does not say. Nothing is withheld from it.
    pub const UNKNOWN: Self = Self(u32::MAX);
    /// Of whatever is older than any driver in use.
    pub const ANY: Self = Self(0);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UNKNOWN => f.write_str("unknown"),
            Self(number) => write!(f, "CUDA {}.{}", number / 1000, number % 1000 / 10),
        }
    }
}

/// The oldest PTX for a target such as 75, and the release that brought it. Asking for no newer
/// one lets old drivers load the kernel.
pub fn ptx(target: u32) -> (&'static str, Version) {
    match target {
        ..=75 => ("6.3", Version(10_000)),
        76..=80 => ("7.0", Version(11_000)),
        81..=86 => ("7.1", Version(11_010)),
        87.. => ("7.8", Version(11_080)),
    }
}

/// The same for a kernel that may use the residency predicate.
pub fn fetch_ptx(target: u32, has_residency: bool) -> (&'static str, Version) {
    ptx(if has_residency {
        target.max(86)
    } else {
        target
    })
}

/// The same for a kernel with a surface instruction.
pub fn surface_ptx(instruction: SurfaceInstruction) -> (&'static str, Version) {
    match (instruction.reduction, instruction.data.bytes()) {
        (Reduction::Min | Reduction::Max, 8) => ("8.1", Version(12_010)),
        _ => ptx(53),
    }
}

fn of_format(format: Format) -> Version {
    use crate::case::Storage::*;
    match format.facts().0 {
        Plain(_) => Version::ANY,
        Normalized(_) | Blocks(..) => Version(11_050),
        Packed => Version(12_080),
    }
}

/// The first thing in a case that a driver is too old for. `target` is its kernel's.
pub fn too_new(case: &Case, target: u32, driver: Version) -> Option<String> {
    let needs = |what: fmt::Arguments, version: Version| {
        (version > driver).then(|| format!("{what} needs {version}, and the driver has {driver}"))
    };
    let sets_seamless = |step: &Step| matches!(*step, Step::Set { setting, .. } if setting == Setting::Seamless(true));
    let seamless = case.textures.iter().any(|texture| texture.sampler.seamless)
        || case.steps.iter().any(sets_seamless);
    let mut formats = case.textures.iter().map(|texture| texture.layout.format);
    formats
        .find_map(|format| needs(format_args!("the format {format}"), of_format(format)))
        .or_else(|| seamless.then(|| needs(format_args!("the seamless flag"), Version(11_060)))?)
        .or_else(|| {
            needs(
                format_args!("PTX for sm_{target}"),
                fetch_ptx(target, case.has_residency()).1,
            )
        })
        .or_else(|| {
            case.steps.iter().find_map(|step| match step {
                Step::Surface { surface, .. } => needs(
                    format_args!("this form of {}", surface.instruction.op),
                    surface_ptx(surface.instruction).1,
                ),
                _ => None,
            })
        })
}
