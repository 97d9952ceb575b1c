//! A list of driver calls, with the host data that they pass.

use super::kept::{Kept, Variable};
use crate::{
    case::{Binding, Case, Failure, Layout, Region, Texels, UNWRITTEN},
    device::{
        cuda::{
            call::{Field, Slot, Value},
            fields::Fields,
            formula::Formula,
            function::Call,
        },
        kernel::record,
    },
};
use std::ops::Deref;

/// The byte before the texels and in row padding. Four make a large float.
pub const JUNK: u8 = 0x5b;

/// The calls of some cases that run together. Every handle that a call takes is live by then, and
/// every range lies inside its allocation.
///
/// `run` passes these calls to the driver unchecked. That is sound because only lowering can make a
/// list, lowering gives no calls to a malformed case, and a finished list can be read but not changed.
pub struct CallList(pub(super) ListParts);

impl Deref for CallList {
    type Target = ListParts;

    fn deref(&self) -> &ListParts {
        &self.0
    }
}

/// What a [`CallList`] holds.
#[derive(Default)]
pub struct ListParts {
    pub ops: Vec<(Scope, Op)>,
    /// The case that each scope's calls are put down to.
    pub scopes: Vec<usize>,
    pub cases: Vec<LoweredCase>,
    /// In the order of their slots.
    pub variables: Vec<(Slot, Variable)>,
    pub slots: u32,
    /// They lie in one block of host memory, which is pinned or not.
    pub buffers: Vec<Buffer>,
    pub host_bytes: usize,
    pub pinned: bool,
    /// Fetches and bytes, to tell a long launch from a hang.
    pub workload: usize,
}

/// Ops that fail together. After a failure the rest are skipped, but for the calls that free a
/// live handle. So one case's refusal costs the others in its list nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope(pub usize);

impl Scope {
    /// A failure here ends the list, and is no one case's.
    pub const ALL: Self = Self(0);
}

#[derive(Default)]
pub struct LoweredCase {
    /// A scope for each binding.
    pub passes: Vec<(Binding, Scope)>,
    /// Why it has no calls.
    pub withheld: Option<Failure>,
}

pub enum Op {
    Call(Call),
    /// A call whose code is kept in a slot. Besides success, it may give this code.
    Status(Call, Slot, u32),
    /// Makes something that lasts from list to list, unless an earlier list did. Its variables
    /// start at this slot.
    Keep(Kept, Slot),
    /// Fails if that scope has failed.
    Needs(Scope),
    /// Gives a buffer its contents.
    Fill(usize),
    /// Host memory of so many bytes, which lasts as long as the list.
    Pageable(Slot, usize),
    HostCopy {
        to: Value,
        from: Value,
        bytes: usize,
    },
    Compute(Slot, Formula),
    Assume(Box<Assumption>),
    Loop(u32, Vec<Op>),
    /// What the calls after it are for.
    Heading(Heading),
    Results(Results),
    /// A buffer that holds the memory that a step read back.
    Dump(Results),
    Readback(Box<FieldCheck>),
    /// Fails if the four amounts of free memory from this slot on show a leak, over so many objects.
    LeakCheck(Slot, u32),
}

/// What a getter must have returned for the later calls to be right. A driver that returns anything
/// else breaks no rule, so the case is unsupported.
#[derive(Clone)]
pub struct Assumption {
    pub got: Slot,
    pub members: Fields,
    pub otherwise: &'static str,
}

#[derive(Clone, Copy)]
pub enum Heading {
    Texture(usize),
    Pass(Binding),
    Step(usize),
}

/// A buffer that holds the output of a step's launches, one repeat after another.
#[derive(Clone, Copy)]
pub struct Results {
    pub buffer: usize,
    pub binding: Binding,
    pub step: usize,
}

/// What a getter should have returned in a variable, or in a member of one.
pub struct FieldCheck {
    pub binding: Binding,
    pub step: usize,
    /// As findings name it.
    pub name: String,
    pub set: Value,
    pub got: (Slot, Option<&'static Field>),
}

pub struct Buffer {
    /// It holds the buffer's address on the host.
    pub slot: Slot,
    pub at: usize,
    pub bytes: usize,
    pub contents: Contents,
}

#[derive(Clone, PartialEq)]
pub enum Contents {
    /// A region, or every level, packed.
    Texels(Layout, Option<Region>, Texels),
    /// Linear or pitched memory as it lies on the device, with [`JUNK`] around the texels.
    Image(Layout, Texels),
    /// The ends of a sparse texture, one after another.
    Ends(Layout, Texels),
    /// By case and fetch.
    Points(usize, usize),
    Unwritten,
    /// Copies of some words, which are not known until the op that fills them. The number of a
    /// copy stands for the loop's counter. They are zeros if the op's scope has failed.
    Words(Vec<Word>, u32),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    Number(u32),
    /// Two words.
    Halves(Value),
    Quotient(Value, u32),
}

impl CallList {
    /// Writes what is known before any call is made. Any thread can do that ahead.
    pub fn fill(&self, cases: &[Case], host: &mut [u8]) {
        for buffer in &self.buffers {
            buffer.fill(cases, &mut host[buffer.at..][..buffer.bytes]);
        }
    }
}

impl Buffer {
    /// Whether the device writes it.
    pub fn is_written(&self) -> bool {
        self.contents == Contents::Unwritten
    }

    pub fn fill(&self, cases: &[Case], to: &mut [u8]) {
        match self.contents {
            Contents::Texels(ref layout, region, ref texels) => texels.write(layout, region, to),
            Contents::Image(ref layout, ref texels) => {
                to.fill(JUNK);
                let rows = to[layout.offset as usize..].chunks_mut(layout.row_stride());
                for (row, texels) in rows.zip(texels.bytes(layout, None).chunks(layout.row_bytes()))
                {
                    row[..texels.len()].copy_from_slice(texels);
                }
            }
            Contents::Ends(ref layout, ref texels) => {
                let ends = layout
                    .ends()
                    .into_iter()
                    .map(|end| texels.bytes(layout, Some(end)));
                to.copy_from_slice(&ends.collect::<Vec<_>>().concat());
            }
            Contents::Points(case, fetch) => {
                let case = &cases[case];
                to.copy_from_slice(bytemuck::cast_slice(&record::points(
                    case,
                    &case.fetches[fetch],
                )));
            }
            Contents::Unwritten => to.as_chunks_mut().0.fill(UNWRITTEN.to_le_bytes()),
            Contents::Words(..) => {}
        }
    }
}
