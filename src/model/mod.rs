//! What a case must return: pure functions, with no I/O, no GPU and no `unsafe`.
//!
//! It holds the two oracles, which give the results that the documents allow and the bits that Hopper
//! returns, and the known deviations between them. It may use only `case`.
//!
//! A [`Texture`] gives Hopper's bits for arrays of [`Fetches`]. It checks its arguments, and never panics.
//!
//! ```
//! use texfuzz::model::{Fetches, Filter, Format, Layout, Sampler, Shape, Texture};
//!
//! let texels = [10f32, 20.0, 50.0, 60.0];
//! let layout = Layout::array(Shape::D2, Format::F32, 1, [2, 2, 1]);
//! let sampler = Sampler { filter: Filter::Linear, ..Sampler::default() };
//! let texture = Texture::new(layout, sampler, &texels)?;
//!
//! let (x, y) = ([1.5, 1.0, 0.6], [1.5, 1.0, 0.5]);
//! let values: Vec<f32> = texture.fetch(&Fetches::at(&[&x, &y]))?;
//! assert_eq!(values, [60.0, 35.0, 11.015625]);
//! # Ok::<(), texfuzz::model::Error>(())
//! ```
//!
//! [`expected`] gives them for a whole case, with its kernel and its steps.
//!
//! ```
//! let case: texfuzz::Case = r#"
//!     version = 1
//!     texture = { resource = "array", format = "f32", extent = [2], values = [1.0, 2.0] }
//!     sampler = { filter = "linear", normalized = true }
//!     fetch = { at = [[0.3]] }
//! "#.parse()?;
//!
//! let launches = texfuzz::model::expected(&case)?;
//! // The weight has 8 bits, so this is not the textbook 1.1.
//! assert_eq!(f32::from_bits(launches[0][0].words[0]), 1.1015625);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod copy;
#[doc(hidden)]
pub mod deviation;
#[doc(hidden)]
pub mod documented;
#[doc(hidden)]
pub mod dump;
#[doc(hidden)]
pub mod hopper;
mod lane;
mod launch;
mod profile;
#[doc(hidden)]
pub mod rate;
mod read;
mod residency;
#[doc(hidden)]
pub mod slices;
mod surface;

#[doc(hidden)]
pub use {
    launch::LaunchModel,
    profile::{Grade, Profile},
    residency::Residency,
};

#[doc(inline)]
pub use {
    crate::case::{
        Address, Filter, Float, Format, Layout, Resource, ResultType, Sampler, Shape, View,
    },
    slices::{Error, Fetches, Texture, Word},
};

use crate::case::{Case, Limits, Misuse, State, Step};

/// What a Hopper GPU returns for one fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expected {
    /// The bits of the four results, with 0 for those that the kernel does not use. After
    /// arithmetic in the kernel, one NaN stands for any. An anisotropic sum of floats can, very
    /// rarely, round differently in some lanes of a warp: see `docs/gradients.md`.
    pub words: [u32; 4],
}

/// The results of each launch of a case, in the order of its steps.
///
/// A short-form case has one launch, with one result for each entry of `at`. Otherwise results
/// are ordered by thread, then by read, then by fetch.
///
/// # Errors
/// If the case breaks one of CUDA's requirements, so that it has no defined result.
pub fn expected(case: &Case) -> Result<Vec<Vec<Expected>>, Misuse> {
    if let Some(misuse) = case.misuse(&Limits::DOCUMENTED) {
        return Err(misuse);
    }
    let mut launches = Vec::new();
    for_each_launch(case, |_, model| {
        let expected = |slot| Expected {
            words: model.answer(slot),
        };
        launches.push((0..model.schedule.slots()).map(expected).collect());
    });
    Ok(launches)
}

/// Visits each fetch step with its index and its model.
pub(crate) fn for_each_launch(case: &Case, mut visit: impl FnMut(usize, &LaunchModel)) {
    let mut state = State::new(case);
    for (index, step) in case.steps.iter().enumerate() {
        state.apply(step);
        if *step == Step::Fetch {
            visit(index, &LaunchModel::new(&state));
        }
    }
}
