//! Reads descriptors back through the getters, field by field.

use crate::{
    case::{Address, Binding, Bound, Failure, Observation, Readback},
    driver::{
        Called, Reference, TextureObject,
        abi::{ResourceDesc, TextureDesc, ViewDesc},
        code, encode,
    },
};

/// Fields by their names in `cuda.h`, with their bits.
pub type Fields = Vec<(&'static str, u64)>;
/// What was set, and what came back, in the same order.
type Compared = (Fields, Fields);

fn sampler_fields(texture: &TextureDesc) -> Fields {
    let ([least, most], [red, green, blue, alpha]) = (texture.lod_clamp, texture.border);
    let fields = [
        ("addressMode[0]", texture.address[0]),
        ("addressMode[1]", texture.address[1]),
        ("addressMode[2]", texture.address[2]),
        ("filterMode", texture.filter),
        ("flags", texture.flags),
        ("maxAnisotropy", texture.anisotropy),
        ("mipmapFilterMode", texture.mip_filter),
        ("mipmapLevelBias", texture.lod_bias.to_bits()),
        ("minMipmapLevelClamp", least.to_bits()),
        ("maxMipmapLevelClamp", most.to_bits()),
        ("borderColor[0]", red.to_bits()),
        ("borderColor[1]", green.to_bits()),
        ("borderColor[2]", blue.to_bits()),
        ("borderColor[3]", alpha.to_bits()),
    ];
    fields.map(|(name, bits)| (name, bits.into())).into()
}

/// `view` is the view's descriptor, or for an object without one the getter's code (OBJ-10).
fn all_object_fields(
    bound: &Bound,
    resource: &ResourceDesc,
    texture: &TextureDesc,
    view: Result<ViewDesc, u32>,
) -> Fields {
    let mut fields = sampler_fields(texture);
    fields.extend([
        ("resType", resource.kind.into()),
        ("handle", resource.handle),
    ]);
    if !bound.layout.resource.is_array() {
        fields.extend([
            ("format", resource.format.into()),
            ("numChannels", resource.channels.into()),
        ]);
        fields.push(("width", resource.width as u64));
    }
    if bound.layout.pitch > 0 {
        fields.extend([
            ("height", resource.height as u64),
            ("pitchInBytes", resource.pitch as u64),
        ]);
    }
    match view {
        Ok(view) => fields.extend([
            ("view.format", view.format.into()),
            ("view.width", view.width as u64),
            ("view.height", view.height as u64),
            ("view.depth", view.depth as u64),
            ("view.firstMipmapLevel", view.levels[0].into()),
            ("view.lastMipmapLevel", view.levels[1].into()),
            ("view.firstLayer", view.layers[0].into()),
            ("view.lastLayer", view.layers[1].into()),
        ]),
        Err(code) => fields.push(("cuTexObjectGetResourceViewDesc", code.into())),
    }
    fields
}

/// What an object's getters should return.
pub fn object_fields(bound: &Bound, memory: u64) -> Fields {
    let view = bound
        .view
        .map(|view| encode::view(&bound.layout, &view))
        .ok_or(code::INVALID_VALUE);
    all_object_fields(
        bound,
        &encode::resource(&bound.layout, memory),
        &encode::texture(&bound.sampler),
        view,
    )
}

pub(super) fn object(object: &TextureObject, bound: &Bound, memory: u64) -> Called<Compared> {
    let (resource, texture) = object.descriptors()?;
    let view = match (bound.view, object.view()) {
        (None, Ok(_)) => Err(code::SUCCESS),
        (
            None,
            Err(Failure::Error {
                code: code::INVALID_VALUE,
                ..
            }),
        ) => Err(code::INVALID_VALUE),
        (_, view) => Ok(view?),
    };
    Ok((
        object_fields(bound, memory),
        all_object_fields(bound, &resource, &texture, view),
    ))
}

fn all_reference_fields(
    bound: &Bound,
    format: u32,
    channels: u32,
    texture: &TextureDesc,
) -> Fields {
    // The third mode has no getter, and the colour is set only in border mode (REF-12).
    let has_border = bound.sampler.address.contains(&Address::Border);
    let mut fields = sampler_fields(texture);
    fields.retain(|(name, _)| {
        *name != "addressMode[2]" && (has_border || !name.starts_with("borderColor"))
    });
    fields.extend([("format", format.into()), ("numChannels", channels.into())]);
    fields
}

/// What a reference's getters should return.
pub fn reference_fields(bound: &Bound) -> Fields {
    let array = encode::array(&bound.layout);
    all_reference_fields(
        bound,
        array.format,
        array.channels,
        &encode::texture(&bound.sampler),
    )
}

pub(super) fn reference(reference: &Reference, bound: &Bound) -> Called<Compared> {
    let (format, channels, texture) = reference.settings()?;
    Ok((
        reference_fields(bound),
        all_reference_fields(bound, format, channels, &texture),
    ))
}

pub(super) fn note(
    observation: &mut Observation,
    binding: Binding,
    step: usize,
    (set, got): Compared,
) {
    observation.fields_read += set.len() as u32;
    for ((field, set), (_, got)) in set.into_iter().zip(got) {
        if set != got {
            observation.readbacks.push(Readback {
                binding,
                step,
                field: field.into(),
                set,
                got,
            });
        }
    }
}
