use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Address, Binding, Case, Layout, Sampler, Video};

pub const DEFINITION: Definition = Definition {
    summary: "a texture object over a plane of an NV12 array is refused unless x and y are both in clamp mode",
    rule: "VID-1",
    culprit: Culprit::Driver,
    fix: "set addressMode[0] and addressMode[1] to clamp, since a zeroed descriptor means wrap",
    seen_on: &[("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/nv12-address-refused.toml"),
    symptom: Symptom::Refusal {
        calls: &["cuTexObjectCreate"],
        code: 1, // CUDA_ERROR_INVALID_VALUE
        applies: makes_such_an_object,
    },
};

pub fn is_unclamped_nv12(layout: &Layout, sampler: &Sampler) -> bool {
    layout.video() == Some(Video::Nv12) && sampler.address[..2] != [Address::Clamp; 2]
}

fn makes_such_an_object(case: &Case) -> bool {
    let mut textures = case.textures.iter();
    let mut bounds = (0..=case.steps.len()).flat_map(|step| case.bounds_before(step));
    textures.any(|it| it.layout.video().is_some())
        && case.bindings().contains(&Binding::Object)
        && bounds.any(|it| is_unclamped_nv12(&it.layout, &it.sampler))
}
