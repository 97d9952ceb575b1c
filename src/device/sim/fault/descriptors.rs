//! Faults that depend on descriptors and on the order of calls.

use super::{Fault, Faults};
use crate::{
    case::{
        Address, Binding, Filter, Float, Format, Layout, Limits, Resource, Sampler, Shape, Stored,
    },
    device::{
        cuda::{code, encode},
        sim::{CuResult, require, snapshot::Snapshot},
    },
};
use signal_hook::{consts::SIGSEGV, low_level};
use std::hash::{BuildHasher, RandomState};

const RARE_OBJECTS: u64 = 2000;
const LEAKED_BYTES: usize = 32 << 10;
/// Parts of the names that a half-missing driver lacks.
#[rustfmt::skip]
const MISSING: [&str; 9] = [
    "HostAlloc", "HostGet", "FreeHost", "Stream", "Event", "Async", "TexRef", "Surf", "Mipmapped",
];

/// What a context keeps from one call to the next, for its faults and its luck.
#[derive(Default)]
pub struct History {
    pub launches: u64,
    cube_destroyed: bool,
    hung: bool,
}

/// What a faulty driver keeps for an object, or for a reference since it was bound.
#[derive(Default)]
pub struct Remembered {
    is_cube: bool,
    reads_zeros: bool,
    texels: Option<Stored>,
    sampler: Option<Sampler>,
}

impl Remembered {
    pub fn over(layout: &Layout) -> Self {
        Self {
            is_cube: layout.shape.is_cube(),
            ..Self::default()
        }
    }
}

impl History {
    pub fn destroyed(&mut self, object: &Remembered) {
        self.cube_destroyed |= object.is_cube;
    }

    pub fn wait_for_device(&self) {
        if self.hung {
            loop {
                std::thread::park();
            }
        }
    }
}

fn replace(sampler: &mut Sampler, from: Address, to: Address) {
    sampler.address = (sampler.address).map(|mode| if mode == from { to } else { mode });
}

impl Faults {
    /// Whether the driver lacks a function.
    pub fn hide(self, name: &str) -> bool {
        self.has(Fault::HalfMissing)
            && (name.starts_with("cuTexObjectGet") || MISSING.iter().any(|it| name.contains(it)))
    }

    pub fn limits(self) -> Limits {
        let mut limits = Limits::DOCUMENTED;
        if self.has(Fault::NotSupported) {
            (limits.cube, limits.cube_layered) = (0, [0; 2]);
        }
        limits
    }

    pub fn admit_array(self, layout: &Layout) -> CuResult {
        self.support(
            layout.resource == Resource::Mipmapped
                || layout.format.is_compressed()
                || layout.shape.is_cube(),
        )
    }

    fn support(self, advanced: bool) -> CuResult {
        require(!(advanced && self.has(Fault::NotSupported))).or(Err(code::NOT_SUPPORTED))
    }

    pub fn creating_object(self, layout: &Layout, has_view: bool) -> CuResult {
        if self.has(Fault::Crash)
            && (layout.shape, layout.format) == (Shape::D2Layered, Format::S16)
        {
            // Handlers see it first, as they would a real one. Rust's own returns.
            low_level::raise(SIGSEGV).ok();
            low_level::emulate_default_handler(SIGSEGV).ok();
        }
        self.support(has_view)
    }

    pub fn new_object(self, layout: &Layout) -> Remembered {
        // The standard library seeds each `RandomState` differently.
        let is_unlucky = || RandomState::new().hash_one(0).is_multiple_of(RARE_OBJECTS);
        Remembered {
            reads_zeros: self.has(Fault::RareObject) && is_unlucky(),
            ..Remembered::over(layout)
        }
    }

    /// How many of its rows a queued copy into an array makes.
    pub fn queued_rows(self, rows: usize) -> usize {
        rows - usize::from(self.has(Fault::QueuedCopy) && rows > 1)
    }

    /// How many of a texture's bytes a fetch can reach.
    pub fn reach(self, bytes: usize) -> usize {
        bytes.min(if self.has(Fault::FarEnd) {
            1 << 26
        } else {
            bytes
        })
    }

    pub fn leaked_bytes(self) -> usize {
        if self.has(Fault::Leak) {
            LEAKED_BYTES
        } else {
            0
        }
    }

    /// What a getter returns for an address mode.
    pub fn reported_mode(self, mode: u32) -> u32 {
        if self.has(Fault::WrongGetter) && mode == encode::address(Address::Mirror) {
            return encode::address(Address::Wrap);
        }
        mode
    }

    /// Small errors in the sampler's settings, which no getter gives away.
    fn misread(self, it: &mut Sampler, format: Format) {
        if self.has(Fault::NoBias) {
            it.lod_bias = Float::ZERO;
        }
        if self.has(Fault::NoLeastClamp) && it.lod_clamp[0].get() > 0.0 {
            it.lod_clamp[0] = Float::ZERO;
        }
        if self.has(Fault::NoMostClamp) {
            it.lod_clamp[1] = Float::new(1000.0);
        }
        if self.has(Fault::NoAnisotropy) {
            it.anisotropy = 0;
        }
        if self.has(Fault::NoMipFilter) {
            it.mip_filter = Filter::Point;
        }
        if self.has(Fault::SwappedBorder) {
            it.border.swap(0, 1);
        }
        it.srgb &= format.is_srgb() || !self.has(Fault::NoSrgb);
        it.seamless &= !self.has(Fault::NoSeamless);
    }

    /// Whether the compiler takes PTX for invalid.
    pub fn refuses(self, ptx: &str) -> bool {
        (self.has(Fault::No1dLayers) && ptx.contains(".a1d."))
            || (self.has(Fault::NoCubes) && ptx.contains("cube."))
    }

    /// Changes what a launch finds behind a handle.
    pub fn distort(self, texture: &mut Snapshot, remembered: &mut Remembered) {
        let (resource, sampler) = (texture.layout.resource, &mut texture.sampler);
        let by_reference = texture.binding == Binding::Reference;
        if self.has(Fault::StaleSetting) && by_reference {
            let first = remembered.sampler.get_or_insert(*sampler);
            (sampler.address, sampler.filter) = (first.address, first.filter);
        }
        if self.has(Fault::BorderAsClamp) && resource == Resource::Pitch2d && !sampler.normalized {
            replace(sampler, Address::Border, Address::Clamp);
        }
        if self.has(Fault::NoBorderColour) {
            sampler.border = Default::default();
        }
        if self.has(Fault::ReferenceMismatch) && by_reference {
            replace(sampler, Address::Mirror, Address::Wrap);
        }
        self.misread(sampler, texture.layout.format);
        let is_wide_cube = resource == Resource::Array
            && texture.layout.shape.is_cube()
            && texture.layout.extent[0] >= 4;
        if remembered.reads_zeros || self.has(Fault::BlankWideCubes) && is_wide_cube {
            texture.texels = Stored::zeros(texture.texels.len());
        }
        if self.has(Fault::SpecialBorder) {
            let is_largest_half = |it: &&mut Float| it.get().abs() == half::f16::MAX.to_f32();
            let channels = sampler.border.iter_mut().filter(is_largest_half);
            channels.for_each(|it| *it = Float::ZERO);
        }
        if self.has(Fault::StaleUpload) && resource.is_array() {
            let earlier = remembered.texels.replace(texture.texels.clone());
            if let Some(earlier) = earlier.filter(|_| texture.copied_last) {
                texture.texels = earlier;
            }
        }
    }

    /// Called when a launch first fetches from a texture. An error ruins the context.
    pub fn sampling(self, texture: &Snapshot, history: &mut History) -> CuResult {
        let (layout, sampler) = (&texture.layout, &texture.sampler);
        let filtered = sampler.filter == Filter::Linear;
        if self.has(Fault::RuinedContext)
            && (layout.shape, layout.channels) == (Shape::D3, 2)
            && sampler.address[2] == Address::Mirror
        {
            return Err(code::ILLEGAL_ADDRESS);
        }
        if self.has(Fault::StickyError)
            && history.cube_destroyed
            && (texture.binding, layout.resource) == (Binding::Object, Resource::Pitch2d)
            && filtered
        {
            return Err(code::LAUNCH_FAILED);
        }
        history.hung |= self.has(Fault::Hang)
            && (layout.shape, layout.format) == (Shape::D1Layered, Format::F16)
            && filtered;
        Ok(())
    }
}
