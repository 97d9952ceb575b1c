//! The calls that a case makes after it has created and filled its textures: what each one
//! needs, what it changes, and how a person reads it.

use super::check::{Checked, ensure, within};
use super::{
    Allocator, Bound, Layout, MAX_PEER_BYTES, MapEntry, Memcpy, Named, Region, Setting, Stored,
    Surface, Texels, Texture, Tiling, named_enum, paste, spell_setting, texture::layout_of,
};
use crate::text::{count, only_if, series, tuple};
use serde::{Deserialize, Serialize};
use std::fmt;

named_enum!(
    /// How new texels reach a texture.
    Via {
        /// A copy from host memory.
        Host = "host",
        /// A copy from device memory.
        Device = "device",
        /// A kernel's global stores, to linear or pitched memory.
        Kernel = "kernel",
        /// A kernel's surface stores, to an array with the surface flag.
        Surface = "surface",
    }
);

named_enum!(StepKind {
    Fetch = "fetch",
    Write = "write",
    Set = "set",
    Rebind = "rebind",
    Recreate = "recreate",
    Hold = "hold",
    SwitchStream = "switch-stream",
    Describe = "describe",
    Copy = "copy",
    Surface = "surface",
    Map = "map",
    FillNeighbours = "fill-neighbours",
    Read = "read",
});

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Step {
    /// Launch the kernel and keep its results.
    Fetch,
    /// Replace the texels in a region of the texture's own memory, or all of them.
    Write {
        texture: usize,
        via: Via,
        region: Option<Region>,
        texels: Texels,
    },
    /// Change one setting: a single call on a reference, a new object otherwise.
    Set { texture: usize, setting: Setting },
    /// Keep the sampler, but read the memory and view of texture `to`, which has the same shape.
    Rebind { texture: usize, to: usize },
    /// Destroy the object and create it again, or bind the reference again. From
    /// [`Step::LEAK_CHECK_TIMES`] on, free memory is watched meanwhile.
    Recreate { texture: usize, times: u32 },
    /// Keep `count` more objects alive until the case ends, and fetch through the newest.
    Hold { texture: usize, count: u32 },
    /// Go on in the other of two streams, ordered by an event.
    SwitchStream,
    /// Read the descriptors back with the getters.
    Describe { texture: usize },
    /// Copy part of the texture's own memory to or from a peer, and read the destination back.
    Copy { texture: usize, copy: Memcpy },
    /// Run a surface instruction on the texture's own memory, and read back what it did.
    Surface { texture: usize, surface: Surface },
    /// Map and unmap parts of a sparse array in one call. New memory holds nothing in particular,
    /// so the step fills what it maps with the texture's first texels.
    Map {
        texture: usize,
        entries: Vec<MapEntry>,
    },
    /// Write the other parts of the texture's allocation: planes, levels, or arrays of its pool.
    FillNeighbours { texture: usize },
    /// Read back all the texels that have memory, and perhaps those of the neighbours after them.
    Read { texture: usize, neighbours: bool },
}

impl Step {
    pub const LEAK_CHECK_TIMES: u32 = 256;

    /// The three rounds in which memory is watched, each twice as long as the last. The rest of
    /// `times` comes first, to let the driver's pools grow.
    pub fn leak_rounds(times: u32) -> [u32; 3] {
        [1, 2, 4].map(|eighths| times / 8 * eighths)
    }

    /// Its kind, the texture that it acts on, and how many objects it creates in a loop.
    fn facts(&self) -> (StepKind, Option<usize>, u32) {
        match *self {
            Self::Fetch => (StepKind::Fetch, None, 0),
            Self::Write { texture, .. } => (StepKind::Write, Some(texture), 0),
            Self::Set { texture, .. } => (StepKind::Set, Some(texture), 0),
            Self::Rebind { texture, .. } => (StepKind::Rebind, Some(texture), 0),
            Self::Recreate { texture, times } => (StepKind::Recreate, Some(texture), times),
            Self::Hold { texture, count } => (StepKind::Hold, Some(texture), count),
            Self::SwitchStream => (StepKind::SwitchStream, None, 0),
            Self::Copy { texture, .. } => (StepKind::Copy, Some(texture), 0),
            Self::Describe { texture } => (StepKind::Describe, Some(texture), 0),
            Self::Surface { texture, .. } => (StepKind::Surface, Some(texture), 0),
            Self::Map { texture, .. } => (StepKind::Map, Some(texture), 0),
            Self::FillNeighbours { texture } => (StepKind::FillNeighbours, Some(texture), 0),
            Self::Read { texture, .. } => (StepKind::Read, Some(texture), 0),
        }
    }

    /// The step's `do` in case files.
    pub fn name(&self) -> &'static str {
        self.facts().0.name()
    }

    pub fn texture(&self) -> Option<usize> {
        self.facts().1
    }

    pub fn creates_many_objects(&self) -> bool {
        self.facts().2 >= Self::LEAK_CHECK_TIMES
    }

    /// Every texture that it names, [`Self::texture`] first.
    pub fn textures_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Fetch | Self::SwitchStream => Vec::new(),
            Self::Rebind { texture, to } => vec![texture, to],
            Self::Write { texture, .. }
            | Self::Set { texture, .. }
            | Self::Recreate { texture, .. }
            | Self::Hold { texture, .. }
            | Self::Copy { texture, .. }
            | Self::Surface { texture, .. }
            | Self::Map { texture, .. }
            | Self::FillNeighbours { texture }
            | Self::Read { texture, .. }
            | Self::Describe { texture } => vec![texture],
        }
    }

    /// The texture whose memory it changes, and the part of it.
    pub fn written(&self) -> Option<(usize, Option<Region>)> {
        match self {
            Self::Write { region, .. } => self.texture().zip(Some(*region)),
            Self::Copy { texture, copy } if !copy.outward => Some((*texture, Some(copy.region))),
            Self::Surface { texture, surface } if surface.instruction.op.writes() => {
                Some((*texture, None))
            }
            Self::Map { texture, .. } => Some((*texture, None)),
            _ => None,
        }
    }

    /// How many bytes of memory it reads back to be judged by, if any.
    pub fn dumped_bytes(&self, textures: &[Texture]) -> Option<usize> {
        match self {
            Self::Copy { texture, copy } => Some(copy.dumped_bytes(&textures[*texture].layout)),
            Self::Surface { texture, surface } => {
                Some(surface.dumped_bytes(&textures[*texture].layout))
            }
            Self::Read {
                texture,
                neighbours,
            } => {
                let layout = &textures[*texture].layout;
                Some(layout.bytes() + usize::from(*neighbours) * layout.neighbour_bytes())
            }
            _ => None,
        }
    }

    /// The regions that it maps, and then fills in this order.
    pub fn mapped_regions(&self, layout: &Layout) -> Vec<Region> {
        let Self::Map { entries, .. } = self else {
            return Vec::new();
        };
        let (tiling, mapped) = (Tiling::of(layout), entries.iter().filter(|it| !it.unmap));
        mapped
            .flat_map(|it| tiling.regions(it.subresource))
            .collect()
    }

    /// Whether it writes texels whose value the documents leave open.
    pub fn leaves_texels_open(&self, textures: &[Texture]) -> bool {
        matches!(self, Self::Surface { texture, surface } if !surface.leeway(&textures[*texture].layout).is_empty())
    }

    /// The texels that it brings along for [`Self::written`].
    pub fn texels_mut(&mut self) -> Option<&mut Texels> {
        match self {
            Self::Write { texels, .. } => Some(texels),
            _ => None,
        }
    }

    pub(super) fn change_handles(&self, textures: &[Texture], bounds: &mut [Bound]) {
        match *self {
            Self::Set { texture, setting } => {
                bounds[texture].sampler = bounds[texture].sampler.with(setting);
            }
            Self::Rebind { texture, to } => {
                let (bound, target) = (&mut bounds[texture], &textures[to]);
                (bound.memory, bound.layout, bound.view) = (to, target.layout, target.view);
            }
            Self::Fetch | Self::Write { .. } | Self::SwitchStream | Self::Describe { .. } => {}
            Self::Recreate { .. } | Self::Hold { .. } | Self::Copy { .. } => {}
            Self::Surface { .. } | Self::Map { .. } => {}
            Self::FillNeighbours { .. } | Self::Read { .. } => {}
        }
    }

    pub(super) fn change_texels(&self, textures: &[Texture], memories: &mut [Stored]) {
        if let (Some((texture, Some(region))), Self::Copy { copy, .. }) = (self.written(), self) {
            let layout = &textures[texture].layout;
            paste(
                layout,
                &region,
                &copy.incoming(layout),
                &mut memories[texture],
            );
        }
        if let (Some((texture, _)), Self::Surface { surface, .. }) = (self.written(), self) {
            let layout = &textures[texture].layout;
            let level = layout.level_start(surface.level)..layout.level_start(surface.level + 1);
            surface.write(layout, memories[texture].range_mut(level));
        }
        if let Self::Map { texture, .. } = *self {
            let Texture { layout, .. } = &textures[texture];
            for region in self.mapped_regions(layout) {
                let first = textures[texture].texels_in(&region);
                let first = first.bytes(layout, Some(region));
                paste(layout, &region, &first, &mut memories[texture]);
            }
        }
        if let (Some((texture, region)), Self::Write { texels, .. }) = (self.written(), self) {
            let (layout, memory) = (&textures[texture].layout, &mut memories[texture]);
            let new = texels.bytes(layout, region);
            match region {
                Some(region) => paste(layout, &region, &new, memory),
                None => *memory = new.into(),
            }
        }
    }

    pub(super) fn validate(&self, textures: &[Texture]) -> Checked {
        let layout = layout_of(textures, "texture", self.texture().unwrap_or(0))?;
        match *self {
            Self::Rebind { .. } | Self::Surface { .. } if layout.is_packed_video() => {
                layout.validate_use("texture")
            }
            Self::Write {
                via,
                region,
                ref texels,
                ..
            } => {
                let problem = via.problem(layout);
                ensure!(problem.is_none(), "via", "{}", problem.unwrap_or_default());
                region.map_or(Ok(()), |region| layout.validate_region(&region))?;
                texels.validate(layout.written_bytes(region))
            }
            Self::Rebind { to, .. } => {
                let target = layout_of(textures, "to", to)?;
                target.validate_use("to")?;
                let (shape, other) = (layout.shape, target.shape);
                ensure!(
                    shape == other,
                    "to",
                    "a {shape} texture cannot be rebound to a {other} one"
                );
                Ok(())
            }
            Self::Surface { ref surface, .. } => surface.validate(layout),
            Self::Copy { copy, .. } => copy.validate(layout),
            Self::Recreate { times, .. } => within("times", times as usize, 1, 100_000),
            Self::Hold { count, .. } => within("count", count as usize, 1, 16_384),
            Self::Map { ref entries, .. } => {
                ensure!(
                    entries.is_empty() || layout.allocator == Allocator::Tiled,
                    "entries",
                    "only a texture with allocator = \"tiled\" has tiles to map"
                );
                Tiling::of(layout).validate(entries)
            }
            Self::Read { .. } => {
                let bytes = self.dumped_bytes(textures).unwrap_or(0);
                ensure!(
                    bytes <= MAX_PEER_BYTES,
                    "do",
                    "the step reads back {bytes} bytes, past the limit of {MAX_PEER_BYTES}"
                );
                Ok(())
            }
            Self::Fetch | Self::Set { .. } | Self::SwitchStream => Ok(()),
            Self::Describe { .. } | Self::FillNeighbours { .. } => Ok(()),
        }
    }

    /// Makes the step valid again after its texture's layout has changed from `old`. It takes the
    /// `spare` texels if its own no longer fit.
    pub fn fit(&mut self, old: &Layout, layout: &Layout, spare: Texels) {
        if let Self::Copy { copy, .. } = self {
            copy.fit(layout);
        }
        if let (Self::Surface { surface, .. }, true) = (&mut *self, old != layout) {
            surface.fit((&surface.clone(), old), layout);
        }
        if let (Self::Map { entries, .. }, true) = (&mut *self, old != layout) {
            *entries = match layout.allocator {
                Allocator::Tiled => Tiling::of(layout).fitted(entries, &Tiling::of(old)),
                _ => Vec::new(),
            };
        }
        let Self::Write {
            via,
            region,
            texels,
            ..
        } = self
        else {
            return;
        };
        if via.problem(layout).is_some() {
            *via = Via::Host;
        }
        let before = (old.format, old.written_bytes(*region));
        region.iter_mut().for_each(|it| layout.fit_region(it));
        if (layout.format, layout.written_bytes(*region)) != before {
            *texels = spare;
        }
    }
}

impl Via {
    /// Why texels cannot reach such memory in this way, if they cannot.
    pub fn problem(self, layout: &Layout) -> Option<&'static str> {
        match self {
            Self::Host | Self::Device => None,
            Self::Kernel => layout.resource.is_array().then_some(
                "a kernel stores to linear or pitched memory; use \"surface\" for an array",
            ),
            Self::Surface if layout.is_packed_video() => {
                Some("a packed video array is only copied")
            }
            Self::Surface => {
                (!layout.surface).then_some("a surface store needs an array with surface = true")
            }
        }
    }
}

/// What the step does, as an order.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texture = format!("texture {}", self.texture().unwrap_or(0));
        match *self {
            Self::Fetch => write!(f, "launch the kernel"),
            Self::Write { via, region, .. } => {
                let part = region.map_or("all".into(), |region| {
                    let (size, origin) = (tuple(region.size), tuple(region.origin));
                    format!("{size} texels at {origin} of level {}", region.level)
                });
                let means = match via {
                    Via::Host => "a copy from the host",
                    Via::Device => "a copy on the device",
                    Via::Kernel => "a kernel's stores",
                    Via::Surface => "surface stores",
                };
                write!(f, "rewrite {part} of {texture} by {means}")
            }
            Self::Set { setting, .. } => {
                let (key, value) = (setting.key(), spell_setting(setting));
                write!(f, "set {key} = {value} on {texture}")
            }
            Self::Rebind { to, .. } => write!(f, "make {texture} read the memory of texture {to}"),
            Self::Recreate { times, .. } => {
                let times = count(times, "time");
                write!(f, "destroy and create, or bind again, {texture}, {times}")
            }
            Self::Hold { count: objects, .. } => {
                let objects = count(objects, "object");
                write!(f, "create {objects} more of {texture} and keep them alive")
            }
            Self::Copy { copy, .. } => {
                let (
                    Region {
                        level,
                        origin,
                        size,
                    },
                    peer,
                    route,
                ) = (copy.region, copy.peer, copy.route);
                let own = format!("{} of level {level} of {texture}", tuple(origin));
                let [from, to] = if copy.outward {
                    [own, peer.to_string()]
                } else {
                    [peer.to_string(), own]
                };
                write!(
                    f,
                    "copy {} elements from {from} to {to}, by the {route} route{}",
                    tuple(size),
                    only_if(copy.joined, ", in one call with the step before")
                )
            }
            Self::SwitchStream => write!(f, "go on in the other stream, after an event"),
            Self::Describe { .. } => write!(f, "read back the descriptors of {texture}"),
            Self::Surface { ref surface, .. } => write!(f, "{surface} of {texture}"),
            Self::Map { ref entries, .. } => {
                let said =
                    |it: &MapEntry| format!("{}map {}", only_if(it.unmap, "un"), it.subresource);
                match entries.len() {
                    1..=3 => write!(f, "in {texture}, {}", series(entries.iter().map(said))),
                    all => write!(f, "map or unmap {all} parts of {texture} in one call"),
                }
            }
            Self::FillNeighbours { .. } => write!(f, "fill the neighbours of {texture}"),
            Self::Read { neighbours, .. } => {
                write!(
                    f,
                    "read back {texture}{}",
                    only_if(neighbours, " and its neighbours")
                )
            }
        }
    }
}
