//! The calls that a case makes after it has created and filled its textures.

use super::{Region, Setting, Texels, named_enum};
use serde::{Deserialize, Serialize};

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
}

impl Step {
    pub const LEAK_CHECK_TIMES: u32 = 256;

    /// The three rounds in which memory is watched, each twice as long as the last. The rest of
    /// `times` comes first, to let the driver's pools grow.
    pub fn leak_rounds(times: u32) -> [u32; 3] {
        [1, 2, 4].map(|eighths| times / 8 * eighths)
    }

    /// The step's `do` in case files.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Fetch => "fetch",
            Self::Write { .. } => "write",
            Self::Set { .. } => "set",
            Self::Rebind { .. } => "rebind",
            Self::Recreate { .. } => "recreate",
            Self::Hold { .. } => "hold",
            Self::SwitchStream => "switch-stream",
            Self::Describe { .. } => "describe",
        }
    }

    pub fn texture(&self) -> Option<usize> {
        match *self {
            Self::Fetch | Self::SwitchStream => None,
            Self::Write { texture, .. }
            | Self::Set { texture, .. }
            | Self::Rebind { texture, .. }
            | Self::Recreate { texture, .. }
            | Self::Hold { texture, .. }
            | Self::Describe { texture } => Some(texture),
        }
    }
}
