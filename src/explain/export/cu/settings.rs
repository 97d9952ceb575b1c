//! A sampler as a `cudaTextureDesc`.

use super::texture::{Body, put};
use crate::case::{Bound, Filter, ResultType, Sampler, Storage, Values};

/// With `read_as_integer` standing for `cudaReadModeElementType`, which floats have too.
fn in_runtime(bound: &Bound) -> Sampler {
    let (format, _) = bound.layout.viewed_format(bound.view);
    let is_promoted = bound.result() == ResultType::F32 && format.facts().1 != Values::Float;
    Sampler {
        read_as_integer: !is_promoted,
        ..bound.sampler
    }
}

/// The runtime holds the read mode and the filter against the stored format, even under a view or
/// on linear memory. It refuses promotion of the packed format too.
fn is_accepted(bound: &Bound) -> bool {
    let (stored, sampler) = (bound.layout.format, in_runtime(bound));
    match (stored.facts(), sampler.read_as_integer) {
        ((Storage::Packed, _), _) => false,
        ((_, Values::Float), as_element) => as_element,
        ((Storage::Normalized(_) | Storage::Blocks(..), _), as_element) => !as_element,
        ((Storage::Plain(_), _), true) => sampler.filter == Filter::Point,
        ((Storage::Plain(_), _), false) => stored.is_promotable(),
    }
}

impl Body {
    /// Sets the fields of `settings` with the suffix that differ from those before, or from zero.
    pub fn settings(
        &mut self,
        suffix: &str,
        bound: &Bound,
        before: Option<&Bound>,
    ) -> Result<(), &'static str> {
        if !is_accepted(bound) {
            return Err("the runtime refuses this read mode or filter on this format");
        }
        if before.is_none() {
            put!(self, "cudaTextureDesc settings{suffix} = {{}};");
        }
        let before = before.map_or(Sampler::zeroed(), in_runtime);
        for assignment in in_runtime(bound).assignments_from(&before) {
            put!(self, "settings{suffix}.{assignment};");
        }
        Ok(())
    }
}
