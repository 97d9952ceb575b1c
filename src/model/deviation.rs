//! Known deviations: the places where a healthy GPU and driver leave NVIDIA's documents.
//!
//! Each is narrow in its conditions and in its value. One about a value rewrites the fetch into
//! the one that the hardware really makes, and asks the documented oracle about that.

use super::documented;
use crate::case::{
    Address, Binding, Case, Failure, Filter, Float, Instruction, Op, Point, Query, Readback, Shape,
    Source, named_enum,
};

named_enum!(Deviation {
    UnusedAxisBorder = "unused-axis-border",
    NegativeOffsetBorder = "negative-offset-border",
    QueryNotFound = "query-not-found",
    BorderNotReadBack = "border-not-read-back",
    MissingViewReadBack = "missing-view-read-back",
});

impl Deviation {
    pub fn summary(self) -> &'static str {
        match self {
            Self::UnusedAxisBorder => {
                "a linear filter on a 1D array blends in half of the border colour when the y axis, which it lacks, is in border mode"
            }
            Self::NegativeOffsetBorder => {
                "a negative offset on a 1D array reads the border colour when the y axis, which it lacks, is in border mode"
            }
            Self::QueryNotFound => {
                "a kernel that asks txq for the layer count, level count or normalized flag compiles, but cannot be found in its module"
            }
            Self::BorderNotReadBack => "an object's border colour reads back as zeros",
            Self::MissingViewReadBack => "asking for the view of an object that has none succeeds",
        }
    }

    /// The rule of `docs/contract.md` that it breaks.
    pub fn rule(self) -> &'static str {
        match self {
            Self::UnusedAxisBorder => "FLT-2",
            Self::NegativeOffsetBorder => "PTX-3",
            Self::QueryNotFound => "PTX-10",
            Self::BorderNotReadBack => "OBJ-9",
            Self::MissingViewReadBack => "OBJ-10",
        }
    }
}

/// Whether any fetch of this kind can be a known deviation.
pub fn possible(source: &Source, instruction: &Instruction) -> bool {
    second_axis(source, instruction).is_some()
}

/// The deviation that gives `words`, which the documents do not allow.
pub fn explains(
    source: &Source,
    instruction: &Instruction,
    point: &Point,
    words: [u32; 4],
    used: usize,
) -> Option<Deviation> {
    let deviation = second_axis(source, instruction)?;
    let (mut source, mut instruction, mut point) = (*source, *instruction, *point);
    source.layout.shape = Shape::D2;
    (point.at[1], point.dx[1], point.dy[1]) = (0, Float::ZERO, Float::ZERO);
    let row = if deviation == Deviation::NegativeOffsetBorder {
        -1
    } else {
        0
    };
    instruction.offset = instruction.offset.map(|[x, ..]| [x, row, 0]);
    let allowed = documented::Unit::new(source, instruction).allowed(&point);
    allowed.contains(words, used).then_some(deviation)
}

/// A 1D array is fetched as a 2D one at y = 0, which is the upper edge of its only row. The sign
/// of a negative offset spills into the y offset, and moves the fetch off that row.
fn second_axis(source: &Source, instruction: &Instruction) -> Option<Deviation> {
    let Source {
        layout, sampler, ..
    } = source;
    let has_border_rows = layout.resource.is_array()
        && layout.shape == Shape::D1
        && sampler.address[1] == Address::Border
        && matches!(instruction.op, Op::Tex | Op::Level | Op::Grad);
    if !has_border_rows {
        None
    } else if instruction.offset.is_some_and(|[x, ..]| x < 0) {
        Some(Deviation::NegativeOffsetBorder)
    } else {
        (sampler.filter == Filter::Linear).then_some(Deviation::UnusedAxisBorder)
    }
}

/// The deviation that makes a valid case fail in this way.
pub fn explains_failure(case: &Case, failure: &Failure) -> Option<Deviation> {
    const NOT_FOUND: u32 = 500;
    let asks_the_driver = case.fetches.iter().any(|fetch| {
        let Instruction { op, query, .. } = fetch.instruction;
        op == Op::Query && matches!(query, Query::ArraySize | Query::Levels | Query::Normalized)
    });
    let is_not_found = matches!(failure, Failure::Error { call, code: NOT_FOUND } if call == "cuModuleGetFunction");
    (asks_the_driver && is_not_found).then_some(Deviation::QueryNotFound)
}

/// The deviation that makes a getter return this. A getter's status is a field named after it.
pub fn explains_readback(readback: &Readback) -> Option<Deviation> {
    if readback.binding != Binding::Object || readback.got != 0 {
        None
    } else if readback.field.starts_with("borderColor") {
        Some(Deviation::BorderNotReadBack)
    } else {
        (readback.field == "cuTexObjectGetResourceViewDesc")
            .then_some(Deviation::MissingViewReadBack)
    }
}
