//! The calls that bind a texture reference and set how it samples.

use super::{
    abi::*,
    call::{Argument, Handle, Kind, Typed, Value, named},
    encode,
    fields::{self, CStruct},
    function::{self as cu, Call, Function},
    names,
};
use crate::case::{Address, Layout, Resource, Sampler};

pub type Reference = Handle<CUtexref>;

/// `memory` is the array, or the address of the first texel. Binding linear memory leaves a
/// count of bytes in `offset` (REF-5).
pub fn bind(
    reference: Reference,
    layout: &Layout,
    memory: Value,
    offset: Handle<usize>,
) -> Vec<Call> {
    let overrides = named(CU_TRSA_OVERRIDE_FORMAT, |_| {
        "CU_TRSA_OVERRIDE_FORMAT".into()
    });
    let set_format = || {
        let format = named(
            encode::format(layout.format, layout.channels),
            names::format,
        );
        cu::cuTexRefSetFormat(reference, format, layout.channels)
    };
    match layout.resource {
        Resource::Array => vec![cu::cuTexRefSetArray(
            reference,
            Handle::of(memory),
            overrides,
        )],
        Resource::Mipmapped => vec![cu::cuTexRefSetMipmappedArray(
            reference,
            Handle::of(memory),
            overrides,
        )],
        Resource::Linear => vec![
            set_format(),
            cu::cuTexRefSetAddress(offset.result(), reference, memory, layout.bytes()),
        ],
        Resource::Pitch2d => {
            let descriptor = FlatArrayDesc::with(fields::flat_array(layout));
            vec![
                set_format(),
                cu::cuTexRefSetAddress2D(reference, descriptor, memory, layout.pitch as usize),
            ]
        }
    }
}

/// The fewest calls that take a reference from one sampler to another. After a bind there is no
/// `before`, since it may or may not keep earlier settings (REF-3).
pub fn set(reference: Reference, before: Option<&Sampler>, after: &Sampler) -> Vec<Call> {
    macro_rules! changed {
        ($of:expr) => {{
            let of: fn(&Sampler) -> _ = $of;
            Some(of(after)).filter(|&new| before.map(of) != Some(new))
        }};
    }
    let filter = |filter| named(encode::filter(filter), names::filter);
    let mode = |axis: u32, mode| {
        cu::cuTexRefSetAddressMode(
            reference,
            axis,
            named(encode::address(mode), names::address),
        )
    };
    // The colour may be set only in border mode (REF-12).
    let border = changed!(|it| it.address.contains(&Address::Border).then_some(it.border));
    let calls = [
        changed!(encode::flags)
            .map(|flags| cu::cuTexRefSetFlags(reference, named(flags, names::sampler_flags))),
        changed!(|it| it.address[0]).map(|x| mode(0, x)),
        changed!(|it| it.address[1]).map(|y| mode(1, y)),
        changed!(|it| it.address[2]).map(|z| mode(2, z)),
        border.flatten().map(|colour| {
            let channels = colour.map(|channel| u64::from(channel.0).into());
            cu::cuTexRefSetBorderColor(
                reference,
                Typed::new(Argument::Array("float", Kind::Float, channels.into())),
            )
        }),
        changed!(|it| it.filter).map(|it| cu::cuTexRefSetFilterMode(reference, filter(it))),
        changed!(|it| it.mip_filter)
            .map(|it| cu::cuTexRefSetMipmapFilterMode(reference, filter(it))),
        changed!(|it| it.lod_bias).map(|bias| cu::cuTexRefSetMipmapLevelBias(reference, bias)),
        changed!(|it| it.lod_clamp)
            .map(|[least, most]| cu::cuTexRefSetMipmapLevelClamp(reference, least, most)),
        changed!(|it| it.anisotropy).map(|ratio| cu::cuTexRefSetMaxAnisotropy(reference, ratio)),
    ];
    calls.into_iter().flatten().collect()
}

/// Whether no fetch would change if a call of this setter were left out (REF-11).
pub fn is_needless(function: Function, layout: &Layout, sampler: &Sampler) -> bool {
    let is_flat = layout.resource != Resource::Mipmapped;
    match function {
        Function::cuTexRefSetMaxAnisotropy => sampler.anisotropy <= 1,
        Function::cuTexRefSetMipmapLevelBias => is_flat || sampler.lod_bias.get() == 0.0,
        Function::cuTexRefSetMipmapFilterMode | Function::cuTexRefSetMipmapLevelClamp => is_flat,
        _ => false,
    }
}
