//! A parsed module: its operations, registers and routines.

use super::arithmetic;
use crate::case::{Instruction, Shape, SurfaceInstruction};
use std::ops::Range;

pub type Register = u32;
pub(super) type Parsed<T = ()> = Result<T, String>;

/// The first registers of every program.
pub mod special {
    pub const TID: usize = 0;
    pub const NTID: usize = 3;
    pub const CTAID: usize = 6;
    pub const NCTAID: usize = 9;
    pub const LANEID: usize = 12;
    pub const SMID: usize = 13;
    /// Always 0.
    pub const ZERO: super::Register = 14;
    /// Takes the results that nothing reads.
    pub const SINK: super::Register = 15;

    #[rustfmt::skip]
    pub const NAMES: [&str; 14] = [
        "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z",
        "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
        "%laneid", "%smid",
    ];
}

#[derive(Default)]
pub struct Program {
    /// 75 for `sm_75`.
    pub target: u32,
    pub ops: Vec<Op>,
    /// What each op was written as, where a compiler would care.
    pub notes: Vec<Note>,
    /// The values that registers start with.
    pub registers: Vec<u64>,
    pub routines: Vec<Routine>,
    pub sites: Vec<Site>,
    pub surface_sites: Vec<SurfaceSite>,
    pub variables: Vec<Variable>,
    /// Each texture reference's name, and the register for its handle.
    pub references: Vec<(String, Register)>,
    pub surface_references: Vec<(String, Register)>,
}

/// A kernel or a function.
pub struct Routine {
    pub name: String,
    pub is_entry: bool,
    pub max_threads: u32,
    pub parameters: Vec<Parameter>,
    pub results: Vec<Parameter>,
    pub ops: Range<usize>,
}

/// A scalar in one register, or an array with a register for every four bytes.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub first: Register,
    pub bytes: usize,
}

pub struct Variable {
    pub name: String,
    pub bytes: Vec<u8>,
    pub address: Register,
}

#[derive(Clone, Copy)]
pub enum Op {
    Move {
        to: Register,
        from: Register,
    },
    Compute {
        to: Register,
        from: [Register; 3],
        function: arithmetic::Function,
    },
    Load(Access),
    Store(Access),
    Fetch {
        site: usize,
    },
    Surface {
        site: usize,
    },
    /// Taken when the truth of `test` equals `when`.
    Branch {
        to: usize,
        test: Register,
        when: bool,
    },
    Call {
        to: usize,
    },
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    Plain,
    ConstantLoad,
    DoubleProduct,
    DoubleSum,
}

/// `count` values of `bytes` bytes each.
#[derive(Clone, Copy)]
pub struct Access {
    pub values: [Register; 4],
    pub base: Register,
    pub offset: i32,
    pub count: u8,
    pub bytes: u8,
}

/// A texture instruction. Operands that it lacks are [`special::ZERO`].
pub struct Site {
    pub instruction: Instruction,
    pub shape: Shape,
    pub handle: Register,
    pub at: [Register; 3],
    pub layer: Register,
    pub lod: Register,
    pub dx: [Register; 3],
    pub dy: [Register; 3],
    pub offset: Option<[Register; 3]>,
    pub words: [Register; 4],
    /// The residency predicate.
    pub resident: Register,
}

pub struct SurfaceSite {
    pub instruction: SurfaceInstruction,
    pub shape: Shape,
    pub handle: Register,
    /// x, y, and z or the layer.
    pub at: [Register; 3],
    pub values: [Register; 4],
}

/// The first `N` registers, padded with zeros.
pub(super) fn padded<const N: usize>(registers: &[Register]) -> [Register; N] {
    std::array::from_fn(|index| registers.get(index).copied().unwrap_or(special::ZERO))
}

/// The size of a type such as `u32` or `.f64`.
pub(super) fn type_bytes(name: &str) -> Option<usize> {
    match name
        .trim_start_matches('.')
        .strip_prefix(['b', 'u', 's', 'f'])?
    {
        "8" => Some(1),
        "16" => Some(2),
        "32" => Some(4),
        "64" => Some(8),
        _ => None,
    }
}
