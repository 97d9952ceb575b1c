//! Which oracle decides, and what it can say of a result.

use super::deviation::Deviation;
use crate::case::{Environment, named_enum};

named_enum!(
    /// Which oracle decides.
    Profile {
        /// Hopper's exact bits.
        Hopper = "hopper",
        Documented = "documented",
        /// Hopper's bits, or else a steady result that the documents allow.
        HopperFirst = "hopper-first",
    }
);

impl Profile {
    /// The only place where an architecture chooses an oracle.
    pub fn suiting(device: &Environment) -> Self {
        match device.arch.as_str() {
            "sm_90" => Self::Hopper,
            _ => Self::HopperFirst,
        }
    }

    /// The grade of a result that lacks Hopper's bits, given what the documents make of it.
    pub(super) fn unlike_hopper(self, grade: Grade) -> Grade {
        match (self, grade) {
            (_, Grade::Wrong) | (Self::Documented, _) => grade,
            (Self::Hopper, _) => Grade::Inexact,
            (Self::HopperFirst, Grade::Exact | Grade::Bounded) => Grade::Differs,
            (Self::HopperFirst, _) => grade,
        }
    }
}

/// How one output slot fares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    /// The one right answer, or one of the few that Hopper has.
    Exact,
    /// Within a bound.
    Bounded,
    /// Within a bound, but not Hopper's bits, which were tried first. It must then hold still.
    Differs,
    /// Nothing is promised, so nothing was checked.
    Open,
    /// Outside the documents in a named way. `exact` if these are the profile's very bits.
    Deviates { deviation: Deviation, exact: bool },
    /// Inside the documented set, but not the profile's bits.
    Inexact,
    /// Outside the documented set.
    Wrong,
}

impl Grade {
    pub fn is_rejected(self) -> bool {
        matches!(self, Self::Inexact | Self::Wrong)
    }
}
