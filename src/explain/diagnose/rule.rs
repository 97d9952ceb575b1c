//! The rules of `docs/contract.md`, and which of them a finding breaks.

use super::Subject;
use crate::{
    case::{Allocator, Binding, Failure, Filter, Op, Source, State},
    model::{LaunchModel, Residency, documented},
};
use serde::Serialize;
use std::fmt;

/// As findings name the members of a resource descriptor.
#[rustfmt::skip]
const RESOURCE_FIELDS: [&str; 7] = [
    "resType", "handle", "format", "numChannels", "width", "height", "pitchInBytes",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rule {
    pub id: String,
    /// A paraphrase.
    pub statement: String,
    /// NVIDIA's document and section.
    pub source: String,
}

impl Rule {
    pub fn new(id: &str) -> Self {
        let plain = |text: Option<&str>| text.unwrap_or_default().replace('`', "");
        Self {
            id: id.into(),
            statement: plain(documented::statement(id)),
            source: plain(documented::citation(id)),
        }
    }

    /// The rule that says what the failing fetch or call should have done. `hint` is the rule
    /// behind a change that explains the wrong values.
    pub fn broken_by(subject: &Subject, hint: Option<&'static str>) -> Option<Self> {
        let finding = subject.finding()?;
        if let Some(deviation) = subject.deviation() {
            return Some(Self::new(deviation.entry().rule));
        }
        if let Some(first) = finding.wrong_words.first() {
            return Some(Self::new(&first.rule));
        }
        if let Some(readback) = &finding.readback {
            return Some(Self::new(match readback.binding {
                _ if readback.field.starts_with("surface.") => "SUR-8",
                _ if readback.field.starts_with("array.") => "ARR-14",
                Binding::Reference => "REF-15",
                _ if readback.field.starts_with("cuTexObject") => "OBJ-10",
                _ if readback.field.starts_with("view.") => "OBJ-10",
                _ if RESOURCE_FIELDS.contains(&readback.field.as_str()) => "OBJ-11",
                _ => "OBJ-9",
            }));
        }
        if let Some(Failure::Error { call, .. }) = &finding.failure {
            return (call == "cuTexObjectCreate").then(|| Self::new("OBJ-1"));
        }
        let first = finding
            .mismatches
            .iter()
            .find(|mismatch| mismatch.outside_documents)?;
        let state = State::before(&subject.case, first.step);
        let model = LaunchModel::new(&state);
        let (source, instruction, _) = model.first_fetch(first.slot);
        // A minimized case keeps several handles in one instruction only if the failure needs them.
        let fetch = &subject.case.fetches[model.first_read(first.slot).fetch];
        if subject.minimized && fetch.textures.len() > 1 {
            return Some(Self::new("PTX-15"));
        }
        // A minimized case keeps a plane, a pool or the predicate only if the failure needs it.
        let of_memory = match source.layout.allocator {
            _ if model.first_residency(first.slot) == Residency::Unmapped => Some("MAP-3"),
            _ if !subject.minimized => None,
            _ if fetch.form.residency => Some("MAP-3"),
            Allocator::Video => Some("VID-1"),
            Allocator::Deferred => Some("MAP-1"),
            Allocator::Tiled => Some("MAP-2"),
            _ => None,
        };
        let rule = of_memory.or(hint);
        Some(Self::new(rule.unwrap_or(of_fetch(instruction.op, &source))))
    }
}

fn of_fetch(op: Op, source: &Source) -> &'static str {
    match op {
        Op::Load => "COH-2",
        Op::Query => "PTX-10",
        Op::Index => "ADR-9",
        Op::Gather => "GAT-1",
        Op::Level | Op::Grad if source.layout.levels > 1 => "LOD-1",
        _ if source.layout.shape.is_cube() => "CUBE-1",
        _ if source.sampler.filter == Filter::Linear => "FLT-2",
        Op::Tex | Op::Level | Op::Grad => "FLT-1",
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}; {})",
            self.statement.trim_end_matches('.'),
            self.source,
            self.id
        )
    }
}
