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
    /// Whether it is one 1D or 2D image, without the gather flag.
    pub single: bool,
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
            single: matches!(layout.shape, Shape::D1 | Shape::D2)
                && layout.resource != Resource::Mipmapped
                && !layout.gather,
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
    pub fn codes(&self, level: u32, texel: [u32; 3]) -> [u32; 4] {
        match self.format.channel_bytes() {
            Some(1) => self.channels::<1>(self.start(level, texel)),
            Some(2) => self.channels::<2>(self.start(level, texel)),
            Some(_) => self.channels::<4>(self.start(level, texel)),
            None => self.packed_codes(level, texel),
        }
    }

    #[inline(always)]
    fn channels<const BYTES: usize>(&self, start: usize) -> [u32; 4] {
        let mut codes = [0; 4];
        for (channel, code) in codes.iter_mut().enumerate().take(self.channels as usize) {
            *code = self.read::<BYTES>(start + channel * BYTES);
        }
        codes
    }

    fn packed_codes(&self, level: u32, [x, y, slice]: [u32; 3]) -> [u32; 4] {
        if self.format.is_compressed() {
            let start = self.start(level, [x / 4, y / 4, slice]);
            let block = self.bytes.get(start..start + self.element_bytes);
            let index = (y % 4 * 4 + x % 4) as usize;
            return block::decode(self.format, block.unwrap_or_default(), index);
        }
        // 10:10:10:2, widened to 16 bits by repeating each field.
        let word = self.read::<4>(self.start(level, [x, y, slice]));
        let field = |shift: u32| ((word >> shift & 0x3ff) * 0x401) >> 4;
        [field(0), field(10), field(20), (word >> 30) * 0x5555]
    }

    /// Where a texel or block starts in the packed texels.
    #[inline(always)]
    pub fn start(&self, level: u32, [x, y, slice]: [u32; 3]) -> usize {
        let storage = &self.storage[level as usize];
        storage.start
            + slice as usize * storage.slice
            + y as usize * storage.row
            + x as usize * self.element_bytes
    }

    /// The texels of the view's first level, unless a misused view reaches past the stored ones.
    pub fn first_level_bytes(&self) -> Option<&'a [u8]> {
        let [width, height, depth] = self.extent(0);
        let last = [
            width - 1,
            height - 1,
            self.first_slice(u32::MAX) + depth - 1,
        ];
        let end = self.start(0, last) + self.channels as usize * self.format.channel_bytes()?;
        self.bytes.get(self.storage[0].start..end)
    }

    /// A little-endian number; 0 where a misused view reaches past the stored array.
    #[inline(always)]
    pub fn read<const BYTES: usize>(&self, start: usize) -> u32 {
        let mut word = [0; 4];
        if let Some(bytes) = self.bytes.get(start..start + BYTES) {
            word[..BYTES].copy_from_slice(bytes);
        }
        u32::from_le_bytes(word)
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
