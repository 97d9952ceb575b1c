//! Every feature's name and number.

use crate::case::{
    Access, Address, Allocator, Boundary, Branch, CacheOperator, Data, Factor, Format, Handles,
    Helper, Load, Named, Op, PeerMemory, Query, Reduction, Resource, Route, Shape, Step, SurfaceOp,
    SurfaceQuery, Via, Video, named_enum,
};
use std::marker::PhantomData;
use std::sync::LazyLock;

named_enum!(
    /// Features that a case simply has or lacks.
    Flag {
        Channels2 = "channels=2",
        Channels3 = "channels=3",
        Channels4 = "channels=4",
        Layers = "layers",
        Levels = "levels",
        LargeExtent = "large-extent",
        AtLimit = "at-limit",
        LargeMemory = "large-memory",
        Sparse = "sparse",
        BaseOffset = "base-offset",
        UnalignedOffset = "unaligned-offset",
        PaddedPitch = "padded-pitch",
        Gatherable = "gather-flag",
        Surface = "surface-flag",
        View = "view",
        ViewFormat = "view-format",
        ViewLevels = "view-levels",
        ViewLayers = "view-layers",
        NonFiniteTexel = "non-finite-texel",
        Linear = "filter=linear",
        MipLinear = "mip-filter=linear",
        Normalized = "normalized",
        ReadAsInteger = "read-as-integer",
        Srgb = "srgb",
        Seamless = "seamless",
        FullTrilinear = "trilinear-flag",
        BorderColour = "border-colour",
        LodBias = "lod-bias",
        LodClamp = "lod-clamp",
        Anisotropy = "anisotropy",
        HalfResult = "result=f16",
        Component = "component",
        TexelOffset = "texel-offset",
        NonFiniteCoordinate = "non-finite-coordinate",
        Reference = "reference",
        UnusedWords = "unused-words",
        WordMask = "word-mask",
        Guard = "guard",
        ImmediateOffset = "immediate=offset",
        ImmediateLod = "immediate=lod",
        ImmediateCoordinate = "immediate=coordinate",
        ImmediateLayer = "immediate=layer",
        SeveralTextures = "several-textures",
        SeveralFetches = "several-fetches",
        MixedOps = "mixed-ops",
        LaneTextures = "lane-textures",
        Taps = "taps",
        Loop = "loop",
        Rolled = "rolled",
        Single = "arithmetic=f32",
        Double = "arithmetic=f64",
        Accumulate = "accumulate",
        Target = "target",
        Optimization = "optimization",
        RegisterCap = "register-cap",
        Block = "block",
        Grid = "grid",
        Repeats = "repeats",
        WriteHost = "step=write-host",
        WriteDevice = "step=write-device",
        WriteKernel = "step=write-kernel",
        WriteSurface = "step=write-surface",
        PartialWrite = "partial-write",
        Set = "step=set",
        Rebind = "step=rebind",
        Recreate = "step=recreate",
        Hold = "step=hold",
        ManyObjects = "many-objects",
        SwitchStream = "step=switch-stream",
        Describe = "step=describe",
        Copy = "step=copy",
        AsyncCopy = "async-copy",
        OutwardCopy = "outward-copy",
        RetypedPeer = "retyped-peer",
        PeerOrigin = "peer-origin",
        Graph = "graph",
        Refetch = "refetch",
        EarlierCases = "earlier-cases",
        Batched = "batched",
        SurfaceLoad = "surface=suld",
        SurfaceStore = "surface=sust-b",
        FormattedStore = "surface=sust-p",
        Reduce = "surface=sured-b",
        ReduceSample = "surface=sured-p",
        SurfaceQuery = "surface=suq",
        SurfaceLevel = "surface-level",
        OutOfBounds = "surface-out-of-bounds",
        Encodable = "encodable-flag",
        LaterPlane = "later-plane",
        OtherLevel = "other-level",
        SharedPool = "shared-pool",
        PoolGap = "pool-gap",
        Map = "step=map",
        MapList = "map-list",
        MapTiles = "map-tiles",
        Unmap = "unmap",
        Remap = "remap",
        Residency = "residency",
        FillNeighbours = "step=fill-neighbours",
        Read = "step=read",
        ReadNeighbours = "read-neighbours",
        CopyList = "copy-list",
    }
);

impl Flag {
    /// The feature that names a step, if it is not the plain launch.
    pub fn of_step(step: &Step) -> Option<Self> {
        Some(match step {
            Step::Fetch => return None,
            Step::Write { via, .. } => match via {
                Via::Host => Self::WriteHost,
                Via::Device => Self::WriteDevice,
                Via::Kernel => Self::WriteKernel,
                Via::Surface => Self::WriteSurface,
            },
            Step::Set { .. } => Self::Set,
            Step::Rebind { .. } => Self::Rebind,
            Step::Recreate { .. } => Self::Recreate,
            Step::Hold { .. } => Self::Hold,
            Step::Copy { .. } => Self::Copy,
            Step::SwitchStream => Self::SwitchStream,
            Step::Describe { .. } => Self::Describe,
            Step::Map { .. } => Self::Map,
            Step::FillNeighbours { .. } => Self::FillNeighbours,
            Step::Read { .. } => Self::Read,
            Step::Surface { surface, .. } => match surface.instruction.op {
                SurfaceOp::Load => Self::SurfaceLoad,
                SurfaceOp::Store => Self::SurfaceStore,
                SurfaceOp::FormattedStore => Self::FormattedStore,
                SurfaceOp::Reduce => Self::Reduce,
                SurfaceOp::ReduceSample => Self::ReduceSample,
                SurfaceOp::Query => Self::SurfaceQuery,
            },
        })
    }
}

/// The features `key=value` for each value of an enum but its first, which is the simplest.
pub struct Group<T> {
    key: &'static str,
    first: usize,
    values: PhantomData<T>,
}

impl<T: Named + PartialEq> Group<T> {
    const fn at(first: usize, key: &'static str) -> Self {
        Self {
            key,
            first,
            values: PhantomData,
        }
    }

    const fn end(&self) -> usize {
        self.first + T::ALL.len() - 1
    }

    pub fn index(&self, value: T) -> Option<usize> {
        let place = T::ALL[1..].iter().position(|&other| other == value)?;
        Some(self.first + place)
    }

    fn names(&self) -> Vec<String> {
        let name = |value: &T| format!("{}={}", self.key, value.name());
        T::ALL[1..].iter().map(name).collect()
    }
}

pub const RESOURCE: Group<Resource> = Group::at(0, "resource");
pub const SHAPE: Group<Shape> = Group::at(RESOURCE.end(), "shape");
pub const FORMAT: Group<Format> = Group::at(SHAPE.end(), "format");
pub const OP: Group<Op> = Group::at(FORMAT.end(), "op");
pub const QUERY: Group<Query> = Group::at(OP.end(), "query");
pub const ADDRESS_X: Group<Address> = Group::at(QUERY.end(), "address-x");
pub const ADDRESS_Y: Group<Address> = Group::at(ADDRESS_X.end(), "address-y");
pub const ADDRESS_Z: Group<Address> = Group::at(ADDRESS_Y.end(), "address-z");
pub const FIRST_FLAG: usize = ADDRESS_Z.end();
pub const BRANCH: Group<Branch> = Group::at(FIRST_FLAG + Flag::ALL.len(), "branch");
pub const HELPER: Group<Helper> = Group::at(BRANCH.end(), "helper");
pub const HANDLES: Group<Handles> = Group::at(HELPER.end(), "handles");
pub const FACTOR: Group<Factor> = Group::at(HANDLES.end(), "factor");
pub const ACCESS: Group<Access> = Group::at(FACTOR.end(), "access");
pub const SURFACE_DATA: Group<Data> = Group::at(ACCESS.end(), "surface-data");
pub const BOUNDARY: Group<Boundary> = Group::at(SURFACE_DATA.end(), "surface-mode");
pub const CACHE: Group<CacheOperator> = Group::at(BOUNDARY.end(), "surface-cache");
pub const REDUCTION: Group<Reduction> = Group::at(CACHE.end(), "reduction");
pub const SURFACE_QUERY: Group<SurfaceQuery> = Group::at(REDUCTION.end(), "surface-query");
pub const LOAD: Group<Load> = Group::at(SURFACE_QUERY.end(), "load");
pub const ALLOCATOR: Group<Allocator> = Group::at(LOAD.end(), "allocator");
pub const ROUTE: Group<Route> = Group::at(ALLOCATOR.end(), "route");
pub const PEER: Group<PeerMemory> = Group::at(ROUTE.end(), "peer");
pub const PEER_SHAPE: Group<Shape> = Group::at(PEER.end(), "peer-shape");
pub const VIDEO: Group<Video> = Group::at(PEER_SHAPE.end(), "video");
pub const COUNT: usize = VIDEO.end();

pub static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let groups = [
        RESOURCE.names(),
        SHAPE.names(),
        FORMAT.names(),
        OP.names(),
        QUERY.names(),
        ADDRESS_X.names(),
        ADDRESS_Y.names(),
        ADDRESS_Z.names(),
        Flag::ALL.iter().map(Flag::to_string).collect(),
        BRANCH.names(),
        HELPER.names(),
        HANDLES.names(),
        FACTOR.names(),
        ACCESS.names(),
        SURFACE_DATA.names(),
        BOUNDARY.names(),
        CACHE.names(),
        REDUCTION.names(),
        SURFACE_QUERY.names(),
        LOAD.names(),
        ALLOCATOR.names(),
        ROUTE.names(),
        PEER.names(),
        PEER_SHAPE.names(),
        VIDEO.names(),
    ];
    groups.concat()
});
