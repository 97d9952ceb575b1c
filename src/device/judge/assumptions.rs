//! Calls that work on NVIDIA's driver although the documents do not promise it. A driver that refuses
//! one breaks no rule, so the case is unsupported.

use crate::{
    case::{Case, Failure, Layout, Route, Step, Tiling},
    device::cuda::code,
};

/// The assumption of `docs/contract.md` that this refusal may be due to.
pub fn refused(case: &Case, failure: &Failure) -> Option<&'static str> {
    let call = match failure {
        Failure::Error { call, code } if *code == code::INVALID_VALUE => call.as_str(),
        _ => return None,
    };
    let is_copy = call.starts_with("cuMemcpy") || call == "cuGraphAddMemcpyNode";
    let takes_arrays = is_copy && !call.contains("HtoD") && !call.contains("DtoH");
    let has_blocks = (case.textures.iter()).any(|it| it.layout.format.is_compressed());
    let has = |kind: fn(&Layout) -> bool| case.textures.iter().any(|it| kind(&it.layout));
    let creates_array = matches!(call, "cuArray3DCreate" | "cuMipmappedArrayCreate");
    if creates_array && has(|it| it.encodable || it.video().is_some()) {
        Some("the documents do not say which arrays can be made for video (VID-2)")
    } else if creates_array && has(|it| it.allocator.has_pool()) {
        Some(
            "the documents do not say which arrays can be sparse or deferred, and a device may have neither (MAP-6)",
        )
    } else if takes_arrays && has(Layout::is_packed_video) {
        Some("the documents do not say how long the rows of a packed video array are (VID-3)")
    } else if call == "cuMemMapArrayAsync" && maps_part_of_a_tile(case) {
        Some("the documents ask for whole tiles, even where a level ends inside one (MAP-5)")
    } else if matches!(call, "cuMemcpy2D" | "cuMemcpy2DAsync") && copies_pitch_within_device(case) {
        Some("the documents promise such a copy only for a pitch from cuMemAllocPitch (CPY-3)")
    } else if takes_arrays && has_blocks {
        Some("the documents do not say that a copy of a compressed array counts blocks (CPY-4)")
    } else {
        None
    }
}

/// Whether a sparse array has a level outside its tail whose extent is no multiple of the tile.
fn maps_part_of_a_tile(case: &Case) -> bool {
    let sparse = case.textures.iter().filter(|it| it.unmapped().is_some());
    sparse.map(|it| it.layout).any(|layout| {
        let tiling = Tiling::of(&layout);
        let extents = (0..tiling.first_tail_level).map(|level| layout.level_extent(level));
        let mut sizes = extents.flat_map(|it| it.into_iter().zip(tiling.tile_texels()));
        sizes.any(|(size, tile)| !size.is_multiple_of(tile))
    })
}

/// Whether a 2D copy has device memory on one side, and the device on the other too.
fn copies_pitch_within_device(case: &Case) -> bool {
    case.steps.iter().any(|step| match step {
        Step::Copy { texture, copy } => {
            let (own, peer) = (case.textures[*texture].layout.resource, copy.peer.memory);
            copy.route == Route::Memcpy2d && !peer.is_host() && !(own.is_array() && peer.is_array())
        }
        _ => false,
    })
}
