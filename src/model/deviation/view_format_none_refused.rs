use super::definition::{Culprit, Definition, Symptom};
use crate::case::Texture;

pub const DEFINITION: Definition = Definition {
    summary: "a view that keeps its array's format by naming the format NONE is refused",
    rule: "VIEW-2",
    culprit: Culprit::Driver,
    fix: "name a view format of the same texel size, or drop the view",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/view-format-none-refused.toml"),
    symptom: Symptom::Refusal {
        calls: &["cuTexObjectCreate"],
        code: 1, // CUDA_ERROR_INVALID_VALUE
        applies: |case| case.textures.iter().any(names_no_format),
    },
};

/// A plain format has a code of its own for views, which is sent unless the case asks for `NONE`.
fn names_no_format(texture: &Texture) -> bool {
    let has_code = texture.layout.format.is_plain();
    (texture.view).is_some_and(|view| view.sends_none() || (!has_code && view.format.is_none()))
}
