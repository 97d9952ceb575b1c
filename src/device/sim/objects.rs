//! What a context's handles stand for.

use super::{
    fault::{Miscompiled, Remembered},
    ptx::Program,
};
use crate::{
    case::{Format, Layout, Mapped, Query, Region, Resource, Sampler, Stored, Subresource},
    device::cuda::{abi::*, encode},
};
use std::{ffi::CString, ops::Range, sync::Arc};

pub struct Array {
    pub layout: Layout,
    /// Packed. A launch samples the texels as they were when it first touched them.
    pub texels: Stored,
    /// Whether the latest write was a copy rather than a surface store.
    pub copied_last: bool,
    /// The `CUarray` of each level.
    pub levels: Vec<u64>,
    /// What a sparse array has mapped.
    pub mapped: Option<Mapped>,
    pub claims: Vec<PoolClaim>,
    /// The regions that a fault makes read as zeros.
    pub lost: Vec<Region>,
}

/// The bytes of a tile pool that a tile or a tail is mapped to, or else a whole deferred array.
pub struct PoolClaim {
    pub pool: u64,
    pub range: Range<usize>,
    pub unit: Option<Subresource>,
}

/// What `cuMemCreate` makes.
pub struct Physical {
    pub bytes: usize,
    pub is_tile_pool: bool,
}

pub struct VideoArray {
    pub descriptor: ArrayDesc,
    /// The `CUarray` of each plane.
    pub planes: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Level {
    pub array: u64,
    pub number: u32,
}

impl Array {
    pub fn write(&mut self, at: usize, bytes: &[u8]) {
        self.texels.write(at, bytes);
    }
}

pub struct Module {
    pub compiled: Arc<Compiled>,
    /// A handle for each of the program's routines.
    pub functions: Vec<u64>,
}

pub struct Linker {
    pub optimization: usize,
    pub cubin: Option<CString>,
}

pub struct Compiled {
    /// Its registers hold the addresses of its variables and the handles of its references.
    pub program: Program,
    pub miscompiled: Miscompiled,
    /// The name of each routine, for `cuFuncGetName` to point to.
    pub names: Vec<CString>,
}

#[derive(Clone)]
pub struct Function {
    pub compiled: Arc<Compiled>,
    pub routine: usize,
}

impl Function {
    /// NVIDIA's driver cannot link these queries.
    pub fn links(&self) -> bool {
        let unlinkable = [Query::ArraySize, Query::Levels, Query::Normalized];
        !(self.compiled.program.sites.iter()).any(|it| unlinkable.contains(&it.instruction.query))
    }
}

/// An object's descriptors, or a reference's settings in the same form.
#[derive(Default)]
pub struct Texture {
    pub resource: ResourceDesc,
    pub settings: TextureDesc,
    pub view: Option<ViewDesc>,
    pub remembered: Remembered,
    /// The kinds of memory that a reference has been bound to, the latest last.
    pub binds: Vec<Resource>,
}

impl Texture {
    /// A reference that nothing is bound to.
    pub fn unbound() -> Self {
        let resource = ResourceDesc {
            format: encode::format(Format::F32, 1),
            channels: 1,
            ..ResourceDesc::default()
        };
        Self {
            resource,
            settings: encode::texture(&Sampler::default()),
            ..Self::default()
        }
    }
}

#[derive(Clone)]
pub enum Node {
    Copy(Box<Copy3d>),
    /// With the registers that its threads start with.
    Launch(Function, Grid, Vec<u64>),
}

#[derive(Clone, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The texels of each array at its first launch, where a fault makes it keep them.
    pub stale: Option<Vec<(u64, Stored)>>,
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

impl Grid {
    pub fn fits(&self, max_threads: u32) -> bool {
        let within = |sizes: [u32; 3], limits: [u32; 3]| {
            (0..3).all(|axis| (1..=limits[axis]).contains(&sizes[axis]))
        };
        within(self.blocks, [i32::MAX as u32, 65_535, 65_535])
            && within(self.threads, [1024, 1024, 64])
            && self.threads.iter().product::<u32>() <= max_threads
    }
}
