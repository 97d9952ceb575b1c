//! A texture: memory, contents, an optional view and a sampler.

use super::{Format, Layout, Sampler, Texels};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texture {
    pub layout: Layout,
    pub texels: Texels,
    pub view: Option<View>,
    pub sampler: Sampler,
}

/// A resource view: an array read as another format, or in part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    /// The format and channel count, unless they stay the array's.
    pub format: Option<(Format, u32)>,
    /// The first and last level.
    pub levels: [u32; 2],
    /// The first and last layer, or cube of a layered cubemap.
    pub layers: [u32; 2],
}

impl Layout {
    /// The format and channel count that a fetch sees.
    pub fn viewed_format(&self, view: Option<View>) -> (Format, u32) {
        let viewed = view.and_then(|view| view.format);
        viewed.unwrap_or((self.format, self.channels))
    }

    /// The extent of the array's level 0 in the view's texels: a compressed view makes a 4×4
    /// block of each stored element (VIEW-3).
    pub fn viewed_extent(&self, view: Option<View>) -> [u32; 3] {
        let [width, height, depth] = self.extent;
        if self.viewed_format(view).0.is_compressed() && !self.format.is_compressed() {
            [width.saturating_mul(4), height.saturating_mul(4), depth]
        } else {
            self.extent
        }
    }
}

/// Everything that one fetch can depend on.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub layout: Layout,
    pub view: Option<View>,
    pub sampler: Sampler,
    /// All of [`Layout::bytes`], packed, whatever the view.
    pub texels: &'a [u8],
}
