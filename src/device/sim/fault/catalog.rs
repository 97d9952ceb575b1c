//! The faults that can be planted, and which of them are.

use super::{calls::FailingCall, deep::DeepFault, range::WrongRange};
use crate::case::{Named, named_enum};

macro_rules! faults {
    ($($fault:ident = $name:literal: $description:literal,)+) => {
        named_enum!(Fault { $($fault = $name),+ });

        impl Fault {
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$fault => $description),+
                }
            }
        }
    };
}

faults! {
    BorderAsClamp = "border-as-clamp": "border mode acts as clamp on pitched memory with unnormalized coordinates",
    LowBit = "low-bit": "a blend of different texels of a 2d f32 array has its lowest bit flipped",
    RareLowBit = "rare-low-bit": "low-bit strikes one such blend in 200, at random",
    WeakMultiprocessor = "weak-multiprocessor": "low-bit strikes on the first multiprocessor alone",
    NoBorderColour = "no-border-colour": "the border is zero, whatever its colour",
    ReferenceMismatch = "reference-mismatch": "mirror mode acts as wrap through a reference, but not through an object",
    WrongMipLevel = "wrong-mip-level": "a fetch with an explicit level reads the next level",
    WrongCubeFace = "wrong-cube-face": "the +Y and -Y faces of a cubemap are swapped",
    WrongGetter = "wrong-getter": "the getters report mirror mode as wrap",
    StaleUpload = "stale-upload": "after a copy into an array, a handle that already fetched from it sees the old texels",
    QueuedCopy = "queued-copy": "an asynchronous copy of several rows into an array leaves out the last row",
    CopyOverruns = "copy-overruns": "a 2d copy from an array to the host rounds its rows up to 16 bytes, where both sides have the room",
    BatchIgnoresHeight = "batch-ignores-height": "a batch copy takes the slices of a pointer's source to be packed",
    ShortBatch = "short-batch": "a batch of several copies leaves out its last",
    OverlappingPlanes = "overlapping-planes": "a copy into a later plane of a video array zeroes the last row of the plane before it",
    PackedLastRow = "packed-last-row": "a copy of several rows into a packed video array leaves out the last row",
    OverlappingPool = "overlapping-pool": "a copy into a deferred array zeroes the last row of the one that ends where it starts in their pool",
    IgnoredUnmap = "ignored-unmap": "the tiles and tails of a sparse array stay mapped when they are unmapped",
    BlankDeepLevel = "blank-deep-level": "a texture over level 2 of a mipmapped array, or a later one, reads zeros",
    StaleGraph = "stale-graph": "a graph that is launched again sees the arrays as they were at its first launch",
    SecondMapping = "second-mapping": "a texture over virtual memory reads zeros past the end of its first mapping",
    StaleSetting = "stale-setting": "a reference keeps the address modes and filter of its first launch until it is bound again",
    SharedTexel = "shared-texel": "in f32 arrays, multi-tap threads that share the texel at x mod 16 = 14, y mod 64 = 6 sometimes see bit 19 set",
    StridedRead = "strided-read": "threads that each read their own run of 32-bit linear memory sometimes see one bit flipped",
    OneInTen = "one-in-ten": "in one launch of ten, fetches from u16 arrays are wrong",
    DoubleLoop = "double-loop": "an optimized loop that accumulates doubles times a counter-indexed constant fails to launch",
    BranchWidths = "branch-widths": "below sm_90, optimized code that branches between fetch widths, with handles from a table, returns 0 from a thread's second fetch on (Warp 1920)",
    DivergentHandles = "divergent-handles": "when neighbouring lanes use different 3d textures, lane 1 reads lane 0's (Warp 1811)",
    SurfaceClampAsZero = "surface-clamp-as-zero": "suld with .clamp acts as with .zero",
    SurfaceSpill = "surface-spill": "under .zero, a sust.b just past the end of a row lands at the start of the next",
    SwappedChannels = "swapped-channels": "sust.p swaps the red and blue of four channels",
    UnsignedReduction = "unsigned-reduction": "sured.b compares s32 values as unsigned",
    QueryOfWrongLevel = "query-of-wrong-level": "suq of a mip level gives the extent of level 0",
    ImmediateOffset = "immediate-offset": "a negative texel offset acts as 0 if it is an immediate",
    IgnoredGuard = "ignored-guard": "a guarded fetch runs whatever its predicate says",
    PackedWords = "packed-words": "when a kernel does not use a fetch's first word, each later word gets the one before",
    MixedGather = "mixed-gather": "in a kernel that has another texture instruction too, a gather's first two words are swapped",
    CubinConstants = "cubin-constants": "a module that is loaded from a cubin has zeros in constant memory",
    LibraryWords = "library-words": "in a library's kernel, a fetch's first two words are swapped",
    FarEnd = "far-end": "a fetch reads zeros past the first 64 MiB of a texture",
    SpecialBorder = "special-border": "a border colour of ±65504, the largest half, reads as 0",
    RuinedContext = "ruined-context": "fetching from a two-channel 3d array with mirror mode on z ruins the context",
    StickyError = "sticky-error": "once a cubemap object has been destroyed, fetching from a pitched object with the linear filter ruins the context",
    Leak = "leak": "every destroyed texture object keeps 32 KiB of device memory",
    Crash = "crash": "creating an object over 2d layers of s16 raises SIGSEGV",
    Hang = "hang": "a launch that fetches from 1d layers of f16 with the linear filter never ends",
    NoBias = "no-bias": "the level bias is ignored",
    NoLeastClamp = "no-least-clamp": "a least level above 0 is ignored",
    NoMostClamp = "no-most-clamp": "the most level is ignored",
    NoAnisotropy = "no-anisotropy": "anisotropy is ignored",
    NoMipFilter = "no-mip-filter": "the linear mip filter acts as point",
    NoSrgb = "no-srgb": "the sRGB flag is ignored on the formats that do not imply it",
    NoSeamless = "no-seamless": "the seamless flag is ignored",
    SwappedBorder = "swapped-border": "red and green of the border colour are swapped",
    No1dLayers = "no-1d-layers": "PTX that fetches from 1d layers is refused as invalid",
    NoCubes = "no-cubes": "PTX that fetches from a cubemap is refused as invalid",
    BlankWideCubes = "blank-wide-cubes": "a cubemap array that is 4 or more texels wide reads every texel as zero",
    RareObject = "rare-object": "one texture object in 2,000 reads every texel as zero",
    HalfMissing = "half-missing": "a partial driver with no pinned memory, streams, asynchronous copies, references, surfaces, mipmaps or getters",
    NotSupported = "not-supported": "a partial driver that calls mipmaps, compressed formats and views unsupported, and whose cubemap limits are 0",
    DeadDevice = "dead-device": "the driver starts, but no context can be made",
    DeadDriver = "dead-driver": "cuInit fails",
}

/// The faults of one device.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    named: u128,
    pub(super) ranges: Ranges,
    pub(super) deep: Option<DeepFault>,
}

type Ranges = [Option<WrongRange>; 2];

impl Faults {
    #[inline]
    pub fn has(self, fault: Fault) -> bool {
        self.named & 1 << fault as u32 != 0
    }
}

#[derive(Default)]
pub struct PlantedFaults {
    /// Each with its device, if it is on only one.
    named: Vec<(Fault, Option<u32>)>,
    calls: Vec<FailingCall>,
    ranges: Ranges,
    deep: Option<DeepFault>,
}

impl PlantedFaults {
    pub fn only(fault: Fault) -> Self {
        Self {
            named: vec![(fault, None)],
            ..Self::default()
        }
    }

    pub fn parse(list: &str) -> Result<Self, String> {
        let entries = list.split(',').filter(|entry| !entry.trim().is_empty());
        let (calls, rest): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.contains('='));
        let is_range = |entry: &&str| entry.trim().starts_with(WrongRange::PREFIX);
        let (ranges, rest): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_range);
        let is_deep = |entry: &&str| entry.trim().starts_with(DeepFault::PREFIX);
        let (mut deep, named): (Vec<_>, Vec<_>) = rest.into_iter().partition(is_deep);
        if deep.len() > 1 {
            return Err("the simulator takes at most one `deep` fault".into());
        }
        if ranges.len() > Ranges::default().len() {
            return Err("the simulator takes at most two `wrong-at` faults".into());
        }
        let range = |place| {
            ranges
                .get(place)
                .copied()
                .map(WrongRange::parse)
                .transpose()
        };
        Ok(Self {
            named: named
                .into_iter()
                .map(parse_entry)
                .collect::<Result<_, _>>()?,
            calls: calls
                .into_iter()
                .map(FailingCall::parse)
                .collect::<Result<_, _>>()?,
            ranges: [range(0)?, range(1)?],
            deep: deep.pop().map(DeepFault::parse).transpose()?,
        })
    }

    /// The code that this call returns in place of its work.
    pub fn fails(&mut self, symbol: &str) -> Option<u32> {
        self.calls.iter_mut().find_map(|call| call.strikes(symbol))
    }

    pub fn everywhere(&self) -> Faults {
        self.select(None)
    }

    pub fn on(&self, device: u32) -> Faults {
        self.select(Some(device))
    }

    fn select(&self, device: Option<u32>) -> Faults {
        let present = self
            .named
            .iter()
            .filter(|(_, on)| on.is_none() || *on == device);
        Faults {
            named: present.fold(0, |bits, &(fault, _)| bits | 1 << fault as u32),
            ranges: self.ranges,
            deep: self.deep,
        }
    }
}

fn parse_entry(entry: &str) -> Result<(Fault, Option<u32>), String> {
    let (name, device) = match entry.trim().split_once('@') {
        Some((name, device)) => (name, Some(device)),
        None => (entry.trim(), None),
    };
    let fault = Fault::from_name(name).ok_or_else(|| {
        let names = Fault::ALL.iter().map(|fault| fault.name());
        let nearest = names.min_by_key(|known| strsim::levenshtein(known, name));
        format!(
            "the simulator has no fault `{name}`; the nearest is `{}`, and `texfuzz faults` lists them all",
            nearest.unwrap_or_default()
        )
    })?;
    let device = device.map(str::parse).transpose();
    let device = device.map_err(|_| format!("`{entry}` needs a device number after the `@`"))?;
    if device.is_some() && matches!(fault, Fault::HalfMissing | Fault::DeadDriver) {
        return Err(format!("`{fault}` is the whole driver's, not one device's"));
    }
    Ok((fault, device))
}
