use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Case, Step};

pub const DEFINITION: Definition = Definition {
    summary: "a surface access keeps only the low 16 bits of its layer index, so layer 65,536 acts as layer 0",
    rule: "SUR-9",
    culprit: Culprit::Compiler,
    fix: "limit the layer to 65,535 before the access",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/surface-layer-wraps.toml"),
    symptom: Symptom::Case(with_short_layers),
};

/// The case with 16 bits of each layer, if any has more.
fn with_short_layers(case: &Case) -> Option<Case> {
    let mut steps = case.steps.clone();
    for step in &mut steps {
        if let Step::Surface { texture, surface } = step
            && case.textures[*texture]
                .layout
                .shape
                .of_surface()
                .is_layered()
        {
            surface
                .accesses
                .iter_mut()
                .for_each(|access| access.at[2] &= 0xffff);
        }
    }
    (steps != case.steps).then(|| {
        // Stores that were apart may now race, and then no later step has one right result.
        let racing = steps
            .iter()
            .position(|step| step.leaves_texels_open(&case.textures));
        steps.truncate(racing.map_or(usize::MAX, |index| index + 1));
        Case {
            steps,
            ..case.alone()
        }
    })
}
