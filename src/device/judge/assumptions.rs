//! Calls that work on NVIDIA's driver although the documents do not promise it. A driver that refuses
//! one breaks no rule, so the case is unsupported.

use crate::{
    case::{Case, Failure, Route, Step},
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
    if matches!(call, "cuMemcpy2D" | "cuMemcpy2DAsync") && copies_pitch_within_device(case) {
        Some("the documents promise such a copy only for a pitch from cuMemAllocPitch (CPY-3)")
    } else if takes_arrays && has_blocks {
        Some("the documents do not say that a copy of a compressed array counts blocks (CPY-4)")
    } else {
        None
    }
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
