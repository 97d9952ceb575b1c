//! One texture instruction with the operands of many fetches.

use super::error::{Error, require};
use crate::{
    case::{Instruction, Op, ResultType, Shape},
    model::hopper::Columns,
    text::count,
};
use bytemuck::{Pod, cast_slice};
use std::num::NonZeroUsize;

/// Many fetches by one instruction, with a slice for each operand.
///
/// Coordinates come x first, one slice an axis, or three for the direction of a cubemap. All slices
/// have the same length, except that one of length 1 gives its value to every fetch.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Fetches<'a> {
    is_index: bool,
    at: Vec<&'a [u32]>,
    layer: Option<&'a [u32]>,
    lod: Option<&'a [u32]>,
    gradients: Option<[Vec<&'a [u32]>; 2]>,
    component: Option<u32>,
    offset: Option<Vec<i32>>,
    pub(super) words: Option<usize>,
    threads: Option<NonZeroUsize>,
}

/// Fetches that suit a texture.
#[derive(Clone, Copy, Debug)]
pub struct Checked<'a> {
    pub instruction: Instruction,
    pub columns: Columns<'a>,
    pub count: usize,
    pub threads: Option<NonZeroUsize>,
}

fn bits<'a, T: Pod>(columns: &[&'a [T]]) -> Vec<&'a [u32]> {
    columns.iter().map(|column| cast_slice(column)).collect()
}

/// An entry for each axis, with the default on those that were not given.
fn padded<T: Copy + Default>(given: &[T]) -> [T; 3] {
    std::array::from_fn(|axis| given.get(axis).copied().unwrap_or_default())
}

impl<'a> Fetches<'a> {
    /// At float coordinates, as `tex2D` and its kin.
    pub fn at(coordinates: &[&'a [f32]]) -> Self {
        Self {
            at: bits(coordinates),
            ..Self::default()
        }
    }

    /// At integer coordinates, as `tex1Dfetch`.
    pub fn at_indices(coordinates: &[&'a [i32]]) -> Self {
        Self {
            is_index: true,
            at: bits(coordinates),
            ..Self::default()
        }
    }

    /// In these layers, which a layered texture needs.
    pub fn layer(mut self, layers: &'a [i32]) -> Self {
        self.layer = Some(cast_slice(layers));
        self
    }

    /// At these levels of detail, as `tex2DLod`.
    pub fn lod(mut self, levels: &'a [f32]) -> Self {
        self.lod = Some(cast_slice(levels));
        self
    }

    /// With these gradients, as `tex2DGrad`. Each has a slice for every coordinate.
    pub fn gradients(mut self, dx: &[&'a [f32]], dy: &[&'a [f32]]) -> Self {
        self.gradients = Some([bits(dx), bits(dy)]);
        self
    }

    /// Returns one channel of the four texels that a linear filter would read, as `tex2Dgather`.
    pub fn gather(mut self, component: u32) -> Self {
        self.component = Some(component);
        self
    }

    /// Adds -8 to 7 texels on each axis, as the offset operand of PTX does.
    pub fn offset(mut self, texels: &[i32]) -> Self {
        self.offset = Some(texels.into());
        self
    }

    /// Returns the first 1 to 4 of the instruction's result words for each fetch. The default is one
    /// for each channel, or four for a gather.
    pub fn words(mut self, words: usize) -> Self {
        self.words = Some(words);
        self
    }

    /// Uses at most this many threads. With 0, the default, large arrays use all cores.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = NonZeroUsize::new(threads);
        self
    }

    fn op(&self) -> Result<Op, Error> {
        let forms = [
            (self.is_index, Op::Index),
            (self.lod.is_some(), Op::Level),
            (self.gradients.is_some(), Op::Grad),
            (self.component.is_some(), Op::Gather),
        ];
        let mut ops = forms.into_iter().filter(|form| form.0).map(|form| form.1);
        let op = ops.next().unwrap_or(Op::Tex);
        require!(
            ops.next().is_none(),
            "a fetch has at most one of integer coordinates, a level, gradients and a component to gather"
        );
        Ok(op)
    }

    pub(super) fn suiting(&self, shape: Shape, result: ResultType) -> Result<Checked<'a>, Error> {
        let coordinates = shape.coordinates();
        let [dx, dy] = [0, 1].map(|side| self.gradients.as_ref().map(|both| &both[side][..]));
        for (name, given, needed) in [
            ("coordinate", Some(self.at.len()), coordinates),
            ("dx component", dx.map(<[_]>::len), coordinates),
            ("dy component", dy.map(<[_]>::len), coordinates),
            ("offset", self.offset.as_ref().map(Vec::len), shape.axes()),
        ] {
            let given = given.unwrap_or(needed);
            require!(
                given == needed,
                "a fetch from a {shape} texture takes {}, not {given}",
                count(needed, name)
            );
        }
        require!(
            self.layer.is_some() == shape.is_layered(),
            "a fetch from a {shape} texture takes {} layer",
            if shape.is_layered() { "a" } else { "no" }
        );
        let component = self.component.unwrap_or(0);
        require!(
            component < 4,
            "the component to gather is 0 to 3, not {component}"
        );
        let [dx, dy] = [dx, dy].map(Option::unwrap_or_default);
        let given = [&self.at, dx, dy, self.layer.as_slice(), self.lod.as_slice()].concat();
        let mut lengths = given
            .iter()
            .map(|column| column.len())
            .filter(|&it| it != 1);
        let count = lengths.next().unwrap_or(1);
        let other = lengths.find(|&length| length != count).unwrap_or(count);
        require!(
            other == count,
            "one operand has {count} values and another {other}; give each the same number, or just one"
        );
        Ok(Checked {
            instruction: Instruction {
                component,
                offset: self.offset.as_deref().map(padded),
                ..Instruction::new(self.op()?, result)
            },
            columns: Columns {
                at: padded(&self.at),
                layer: self.layer.unwrap_or_default(),
                lod: self.lod.unwrap_or_default(),
                dx: padded(dx),
                dy: padded(dy),
            },
            count,
            threads: self.threads,
        })
    }
}
