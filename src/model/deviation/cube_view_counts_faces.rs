use super::definition::{Culprit, Definition, Symptom};
use crate::{case::Shape, model::documented::Unit};

pub const DEFINITION: Definition = Definition {
    summary: "a view of a layered cubemap counts its first layer in faces but its length in cubes",
    rule: "VIEW-7",
    culprit: Culprit::Nobody,
    fix: "start the view at cube 0, and add the first cube to each fetch's layer",
    seen_on: &[("H100", "580.178.04")],
    case: include_str!("../../../corpus/cases/cube-view-counts-faces.toml"),
    symptom: Symptom::Fetch {
        applies: |source, _| {
            let skips_cubes = source.view.is_some_and(|view| view.layers[0] > 0);
            source.layout.shape == Shape::CubeLayered && skips_cubes
        },
        acts_as: |source, instruction, point| {
            let unit = Unit::new(*source, *instruction).counting_faces();
            Some(unit.allowed(point))
        },
        mend: |source, instruction, point| {
            if let Some(view) = source.view.as_mut().filter(|_| instruction.op.samples()) {
                let [first, last] = view.layers;
                point.layer = first.saturating_add(point.layer).min(last);
                view.layers[0] = 0;
            }
        },
    },
};
