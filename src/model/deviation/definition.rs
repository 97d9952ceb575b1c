//! What there is to know of one deviation.

use crate::case::{
    Bound, Case, CopyEnds, Environment, Fetch, Instruction, Point, Readback, Resource, Source,
};
use crate::model::{documented::Allowed, hopper::Unit};

pub struct Definition {
    pub summary: &'static str,
    /// The rule of `docs/contract.md` that it breaks, or that leaves it open.
    pub rule: &'static str,
    pub culprit: Culprit,
    /// How a program avoids it.
    pub fix: &'static str,
    /// Each device and driver that has shown it.
    pub seen_on: &'static [(&'static str, &'static str)],
    /// The text of its smallest case, recorded on one of those.
    pub case: &'static str,
    pub symptom: Symptom,
}

pub enum Culprit {
    Driver,
    Compiler,
    /// The documents leave it open, so it passes. The entry only says which values to expect.
    Nobody,
}

/// How a deviation is recognized.
pub enum Symptom {
    /// A fetch acts as another fetch. `acts_as` gives what the documents allow for that one. If it
    /// rewrites the operands, the deviations after it in the table see them so. `mend` rewrites
    /// them so that Hopper's unit gives the documented result, as a mended driver would.
    Fetch {
        applies: fn(&Source, &Instruction) -> bool,
        acts_as: fn(&mut Source, &mut Instruction, &mut Point) -> Option<Allowed>,
        mend: fn(&mut Source, &mut Instruction, &mut Point),
    },
    /// The case acts as another case, which `acts_as` gives where they differ. That one must
    /// explain every result.
    Case(fn(&Case) -> Option<Case>),
    /// The same, for a change to the source and destination of each copy. The simulator makes it too.
    /// What a copy that it sends astray reads or writes is not judged.
    Copy(fn(&mut CopyEnds)),
    /// A fetch reads memory whose contents nothing tells, so that any value may come back.
    Strays(fn(&Source, &Instruction, &Point) -> bool),
    /// A fetch from the unmapped part of a sparse array gives these words, where zeros are promised.
    Unmapped(fn(&Source, &Instruction) -> [u32; 4]),
    /// A part of a fetch is whatever its register held. The rest must be right.
    Stale {
        part: Stale,
        applies: fn(&Case, &Fetch) -> bool,
    },
    /// A reference fetches unlike an object, because of the kinds of memory that it was bound to,
    /// the latest last. Only Hopper's bits for the changed unit count. The simulator returns those.
    Rebound {
        applies: fn(&[Resource]) -> bool,
        acts_as: fn(Unit) -> Unit,
    },
    Race(Race),
    Overflow(Overflow),
    /// A call on a valid case returns an error code. No GPU has run such a case, so the results of
    /// a driver that does are held to the documents alone.
    Refusal {
        calls: &'static [&'static str],
        code: u32,
        applies: fn(&Case) -> bool,
    },
    /// An object's getter returns 0 for a field. A getter's code is a field named after it.
    ZeroReadBack(fn(&Bound, &Readback) -> bool),
    /// It shows in each of these ways.
    Several(&'static [Symptom]),
}

#[derive(Clone, Copy)]
pub enum Stale {
    /// One word of the result.
    Word(usize),
    /// The texel offset.
    Offset,
}

/// A call writes past the end of a block on the host's heap. Any later call may crash of that, so
/// texfuzz makes no such call on a real driver. An exported program gives the blocks a margin.
pub struct Overflow {
    pub call: &'static str,
    /// How far past a block the case's calls write, if any does.
    pub most_bytes: fn(&Case) -> Option<usize>,
    /// Why the case is not run.
    pub reason: &'static str,
}

/// A race in the kernel, which may fault a device.
pub struct Race {
    pub applies: fn(&Case) -> bool,
    /// Whether a fetch's wrong words are those that the race was seen to leave.
    pub explains: fn(&Source, &Instruction, &Point, [u32; 4]) -> bool,
    /// It counts only from the compute capability that showed it.
    pub least_capability: u32,
    /// The devices on which such a case is never launched, and the reason to give.
    pub endangers: fn(&Environment) -> bool,
    pub reason: &'static str,
    /// For whoever is about to run an exported program.
    pub warning: &'static str,
}
