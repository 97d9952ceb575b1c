//! A texture: memory, contents, an optional view and a sampler.

use super::check::{Invalid, ensure};
use super::{Format, Layout, ResultType, Sampler, Texels};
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
    /// Whether a view that keeps the array's format says so with the format `NONE`, and not by
    /// naming that format.
    #[serde(default)]
    pub unnamed: bool,
    /// The first and last level.
    pub levels: [u32; 2],
    /// The first and last layer, or cube of a layered cubemap.
    pub layers: [u32; 2],
}

impl View {
    pub fn sends_none(self) -> bool {
        self.unnamed && self.format.is_none()
    }
}

impl Layout {
    /// The view that changes nothing.
    pub fn whole_view(&self) -> View {
        View {
            unnamed: false,
            format: None,
            levels: [0, self.levels - 1],
            layers: [0, self.layers - 1],
        }
    }

    /// The format and channel count that a fetch sees.
    pub fn viewed_format(&self, view: Option<View>) -> (Format, u32) {
        let viewed = view.and_then(|view| view.format);
        viewed.unwrap_or((self.format, self.channels))
    }

    /// Texels on each axis of one of the array's levels, as a view counts them.
    pub fn viewed_level_extent(&self, view: Option<View>, level: u32) -> [u32; 3] {
        let extent = self.viewed_extent(view);
        extent.map(|n| n.unbounded_shr(level).max(1))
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

/// What one texture's handle stands for at some step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    /// The texture whose memory it reads.
    pub memory: usize,
    pub layout: Layout,
    pub view: Option<View>,
    pub sampler: Sampler,
}

impl Bound {
    pub fn source(self, texels: &[u8]) -> Source<'_> {
        Source {
            layout: self.layout,
            view: self.view,
            sampler: self.sampler,
            texels,
        }
    }

    /// The 32-bit result type that suits a fetch.
    pub fn result(&self) -> ResultType {
        self.source(&[]).result()
    }
}

impl Texture {
    /// Without a view.
    pub fn new(layout: Layout, texels: Texels, sampler: Sampler) -> Self {
        Self {
            layout,
            texels,
            view: None,
            sampler,
        }
    }

    /// Its handle before any step, if it is texture `memory` of its case.
    pub fn bound(&self, memory: usize) -> Bound {
        Bound {
            memory,
            layout: self.layout,
            view: self.view,
            sampler: self.sampler,
        }
    }
}

pub(super) fn layout_of<'a>(
    textures: &'a [Texture],
    key: &str,
    index: usize,
) -> Result<&'a Layout, Invalid> {
    let count = textures.len();
    ensure!(
        index < count,
        key,
        "there is no texture {index}: the case has {count}, counted from 0"
    );
    Ok(&textures[index].layout)
}

impl<'a> Source<'a> {
    /// Without a view.
    pub fn new(layout: Layout, sampler: Sampler, texels: &'a [u8]) -> Self {
        Self {
            layout,
            view: None,
            sampler,
            texels,
        }
    }

    /// The 32-bit result type that suits a fetch.
    pub fn result(&self) -> ResultType {
        let (format, _) = self.layout.viewed_format(self.view);
        format.result(self.sampler.read_as_integer)
    }
}
