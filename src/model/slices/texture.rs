//! A texture that borrows its texels.

use super::{
    error::{Error, require},
    fetches::{Checked, Fetches},
    threads,
};
use crate::{
    case::{Layout, Op, ResultType, Sampler, Source, View},
    model::hopper::Unit,
};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// A thread takes this many fetches at a time, which is worth more than the cost of starting it.
const FETCHES_A_JOB: usize = 1 << 15;

/// The type of a result: `f32`, `u32` or `i32`.
pub trait Word: Pod + sealed::Typed {}

mod sealed {
    pub trait Typed {
        const TYPE: super::ResultType;
    }
}

macro_rules! words {
    ($($type:ty = $result:ident),+) => {$(
        impl Word for $type {}
        impl sealed::Typed for $type {
            const TYPE: ResultType = ResultType::$result;
        }
    )+};
}
words!(f32 = F32, u32 = U32, i32 = S32);

/// Texels with a sampler, as a CUDA texture object. Its fetches return the bits that Hopper returns.
#[derive(Clone, Copy)]
pub struct Texture<'a>(Source<'a>);

impl std::fmt::Debug for Texture<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Source {
            layout,
            sampler,
            view,
            ..
        } = &self.0;
        f.debug_tuple("Texture")
            .field(layout)
            .field(sampler)
            .field(view)
            .finish()
    }
}

impl<'a> Texture<'a> {
    /// The texels are packed without row padding, in the order level, layer, face or slice, row, texel
    /// and channel. They may be given as numbers of the format's type, or as little-endian bytes.
    ///
    /// # Errors
    /// If the texels do not fill the layout, or CUDA would refuse to create the texture.
    pub fn new<T: Pod>(layout: Layout, sampler: Sampler, texels: &'a [T]) -> Result<Self, Error> {
        Self::with_view(layout, None, sampler, texels)
    }

    /// Reads the texels through a resource view, if one is given.
    ///
    /// # Errors
    /// As [`Self::new`].
    pub fn with_view<T: Pod>(
        layout: Layout,
        view: Option<View>,
        sampler: Sampler,
        texels: &'a [T],
    ) -> Result<Self, Error> {
        let source = Source {
            layout,
            view,
            sampler,
            texels: cast_slice(texels),
        };
        source.validate()?;
        if let Some(misuse) = source.misuse(None) {
            return Err(misuse.into());
        }
        let (needed, given) = (layout.bytes(), source.texels.len());
        require!(
            given == needed,
            "the texels take {needed} bytes, without row padding, but {given} are given"
        );
        Ok(Self(source))
    }

    /// The type that fetches return, which the format and `read_as_integer` decide.
    pub fn result(&self) -> ResultType {
        self.0.result()
    }

    /// How many fetches these are, and how many words each returns.
    ///
    /// # Errors
    /// If the operands do not suit each other or the texture, or CUDA forbids such a fetch from it.
    pub fn result_shape(&self, fetches: &Fetches) -> Result<[usize; 2], Error> {
        let (checked, width) = self.accept(fetches, self.result())?;
        Ok([checked.count, width])
    }

    /// The results, with the words of each fetch side by side.
    ///
    /// # Errors
    /// As [`Self::result_shape`], and if `W` is not the texture's [result](Self::result).
    pub fn fetch<W: Word>(&self, fetches: &Fetches) -> Result<Vec<W>, Error> {
        let (checked, width) = self.accept(fetches, W::TYPE)?;
        let mut results = vec![W::zeroed(); checked.count * width];
        self.fetch_bits(fetches, cast_slice_mut(&mut results))?;
        Ok(results)
    }

    /// Writes the bits of the results, whatever their type.
    ///
    /// # Errors
    /// As [`Self::result_shape`], and if `results` does not have exactly that many words.
    pub fn fetch_bits(&self, fetches: &Fetches, results: &mut [u32]) -> Result<(), Error> {
        let (checked, width) = self.accept(fetches, self.result())?;
        let (needed, given) = (checked.count * width, results.len());
        require!(
            given == needed,
            "the results take {needed} words, but there is room for {given}"
        );
        let unit = Unit::new(self.0, checked.instruction);
        let jobs = results.chunks_mut(FETCHES_A_JOB * width).enumerate();
        threads::for_each(jobs, checked.threads, |(job, results)| {
            unit.fetch_many(&checked.columns, job * FETCHES_A_JOB, width, results);
        });
        Ok(())
    }

    /// The fetches as the model takes them, and the words of each result.
    #[doc(hidden)]
    pub fn accept<'f>(
        &self,
        fetches: &Fetches<'f>,
        result: ResultType,
    ) -> Result<(Checked<'f>, usize), Error> {
        let Source { layout, view, .. } = self.0;
        let checked = fetches.suiting(layout.shape, result)?;
        if let Some(misuse) = self.0.misuse(Some(&checked.instruction)) {
            return Err(misuse.into());
        }
        let width = fetches.words.unwrap_or(match checked.instruction.op {
            Op::Gather => 4,
            _ => layout.viewed_format(view).1 as usize,
        });
        require!(
            (1..=4).contains(&width),
            "a fetch returns 1 to 4 words, not {width}"
        );
        Ok((checked, width))
    }
}
