//! A candidate, and the list that gathers them.

use crate::case::{Bound, Instruction, Point, Setting, Source, Stored};
use serde::Serialize;
use std::rc::Rc;

/// Who would have to get a change wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Area {
    /// The texture's header or sampler, which the driver writes.
    Descriptor,
    /// A copy or a setting that did not arrive.
    Staleness,
    /// The operands or results of the instruction.
    Kernel,
}

type Redirect = Rc<dyn Fn(&mut Point)>;

/// A fetch as the device may have made it.
#[derive(Clone)]
pub struct Candidate {
    /// Completes "the wrong values are explained if ...".
    pub name: String,
    pub area: Area,
    pub rule: Option<&'static str>,
    pub(super) bound: Bound,
    pub(super) texels: Stored,
    pub instruction: Instruction,
    /// Texels to add on each axis.
    pub(super) shift: [f32; 3],
    /// A change to the other operands.
    pub(super) redirect: Option<Redirect>,
    /// What comes back, whatever is fetched.
    pub constant: Option<[u32; 4]>,
    /// Whether it runs also where its guard should skip it.
    pub is_unguarded: bool,
}

impl Candidate {
    pub fn source(&self) -> Source<'_> {
        self.bound.source(&self.texels)
    }

    pub fn moved(&self, mut point: Point) -> Point {
        let sizes = self.bound.layout.viewed_extent(self.bound.view);
        for (axis, at) in point
            .at
            .iter_mut()
            .enumerate()
            .filter(|(axis, _)| self.shift[*axis] != 0.0)
        {
            let scale = if self.bound.sampler.normalized {
                sizes[axis] as f32
            } else {
                1.0
            };
            *at = match self.instruction.op.takes_integers() {
                true => at.wrapping_add_signed(self.shift[axis] as i32),
                false => (f32::from_bits(*at) + self.shift[axis] / scale).to_bits(),
            };
        }
        self.redirect.iter().for_each(|change| change(&mut point));
        point
    }
}

pub struct List {
    pub(super) unchanged: Candidate,
    pub(super) all: Vec<Candidate>,
}

impl List {
    /// Adds a copy of the unchanged fetch, for the caller to change.
    pub fn add(
        &mut self,
        name: impl Into<String>,
        area: Area,
        rule: Option<&'static str>,
    ) -> &mut Candidate {
        self.all.push_mut(Candidate {
            name: name.into(),
            area,
            rule,
            ..self.unchanged.clone()
        })
    }

    /// The same for a change to a descriptor.
    pub fn descriptor(&mut self, name: impl Into<String>, rule: &'static str) -> &mut Candidate {
        self.add(name, Area::Descriptor, Some(rule))
    }

    pub fn set(&mut self, name: impl Into<String>, rule: &'static str, setting: Setting) {
        let sampler = self.unchanged.bound.sampler;
        if sampler.with(setting) != sampler {
            self.descriptor(name, rule).bound.sampler = sampler.with(setting);
        }
    }
}
