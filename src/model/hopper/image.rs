//! A texture's memory with its view applied.

use super::block;
use crate::case::{Format, Layout, Resource, Shape, Source};

/// The longest mip chain: 131,072 texels halve 17 times.
const MAX_LEVELS: usize = 18;

/// Where a tap lands.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// Counted from the view's first level.
    pub level: u32,
    /// x, y and stored slice, or `None` for the border.
    pub texel: Option<[u32; 3]>,
}

/// Where one level lies in the packed texels, in bytes.
#[derive(Clone, Copy, Default)]
struct Storage {
    start: usize,
    row: usize,
    slice: usize,
}

pub struct Image<'a> {
    pub resource: Resource,
    pub shape: Shape,
    pub format: Format,
    pub channels: u32,
    pub first_level: u32,
    pub levels: u32,
    pub layers: u32,
    first_layer: u32,
    /// Of the stored array's level 0, in the view's texels.
    pub base_extent: [u32; 3],
    element_bytes: usize,
    storage: [Storage; MAX_LEVELS],
    bytes: &'a [u8],
}

impl<'a> Image<'a> {
    pub fn new(source: &Source<'a>) -> Self {
        let Source { layout, view, .. } = *source;
        let (format, channels) = layout.viewed_format(view);
        let range = |count: u32, viewed: Option<[u32; 2]>| {
            let [first, last] = viewed.unwrap_or([0, u32::MAX]);
            let last = last.min(count.saturating_sub(1));
            (first.min(last), last - first.min(last) + 1)
        };
        let stored_levels = layout.levels.min(MAX_LEVELS as u32);
        let (first_level, levels) = range(stored_levels, view.map(|view| view.levels));
        let (first_layer, layers) = range(layout.layers, view.map(|view| view.layers));
        Self {
            resource: layout.resource,
            shape: layout.shape,
            format,
            channels,
            first_level,
            levels,
            layers,
            first_layer,
            base_extent: layout.viewed_extent(view),
            element_bytes: layout.element_bytes(),
            storage: storage(&layout, first_level, levels),
            bytes: source.texels,
        }
    }

    #[inline]
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let halved = |n: u32| (n >> (self.first_level + level)).max(1);
        let [width, height, depth] = self.base_extent;
        [halved(width), halved(height), halved(depth)]
    }

    /// The stored slice at which a layer starts. A layer past the end is the last. The driver
    /// counts a view's layers in cubes, but its first layer in faces.
    #[inline]
    pub fn first_slice(&self, layer: u32) -> u32 {
        self.first_layer + layer.min(self.layers - 1) * self.shape.faces()
    }

    /// A texel's channels, as the codes that [`super::encoding::Encoding`] describes.
    #[inline(always)]
    pub fn codes(&self, level: u32, [x, y, slice]: [u32; 3]) -> [u32; 4] {
        let Some(width) = self.format.channel_bytes() else {
            return self.packed_codes(level, [x, y, slice]);
        };
        let texel = self.element(level, [x, y, slice]);
        match width {
            1 => little_endian::<1>(texel),
            2 => little_endian::<2>(texel),
            _ => little_endian::<4>(texel),
        }
    }

    fn packed_codes(&self, level: u32, [x, y, slice]: [u32; 3]) -> [u32; 4] {
        if self.format.is_compressed() {
            let block = self.element(level, [x / 4, y / 4, slice]);
            return block::decode(self.format, block, (y % 4 * 4 + x % 4) as usize);
        }
        // 10:10:10:2, widened to 16 bits by repeating each field.
        let [word, ..] = little_endian::<4>(self.element(level, [x, y, slice]));
        let field = |shift: u32| (word >> shift & 0x3ff) * 0x401 >> 4;
        [field(0), field(10), field(20), (word >> 30) * 0x5555]
    }

    /// The bytes of a texel or block; none if a view reaches past the stored array.
    #[inline(always)]
    fn element(&self, level: u32, [x, y, slice]: [u32; 3]) -> &[u8] {
        let storage = &self.storage[level as usize];
        let start = storage.start
            + slice as usize * storage.slice
            + y as usize * storage.row
            + x as usize * self.element_bytes;
        let element = self.bytes.get(start..start + self.element_bytes);
        element.unwrap_or_default()
    }
}

fn storage(layout: &Layout, first_level: u32, levels: u32) -> [Storage; MAX_LEVELS] {
    let mut all = [Storage::default(); MAX_LEVELS];
    let mut start = layout.level_start(first_level);
    for (storage, level) in all.iter_mut().zip(first_level..first_level + levels) {
        let [width, height, slices] = layout.level(level).size.map(|n| n as usize);
        let row = width * layout.element_bytes();
        let slice = row * height;
        *storage = Storage { start, row, slice };
        start += slice * slices;
    }
    all
}

#[inline(always)]
fn little_endian<const WIDTH: usize>(texel: &[u8]) -> [u32; 4] {
    let channel = |index: usize| {
        let mut word = [0; 4];
        if let Some(bytes) = texel.get(index * WIDTH..(index + 1) * WIDTH) {
            word[..WIDTH].copy_from_slice(bytes);
        }
        u32::from_le_bytes(word)
    };
    [channel(0), channel(1), channel(2), channel(3)]
}
