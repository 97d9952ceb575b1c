//! Sampler settings, as they are given to the driver.

use super::{Float, named_enum};
use serde::{Deserialize, Serialize};

named_enum!(Address {
    Clamp = "clamp",
    Border = "border",
    Wrap = "wrap",
    Mirror = "mirror",
});

named_enum!(Filter {
    Point = "point",
    Linear = "linear",
});

named_enum!(
    /// How a kernel reaches its textures.
    Binding {
        /// Objects, then references where they can express the case.
        Both = "both",
        Object = "object",
        Reference = "reference",
    }
);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub address: [Address; 3],
    pub filter: Filter,
    pub mip_filter: Filter,
    pub normalized: bool,
    pub read_as_integer: bool,
    pub srgb: bool,
    pub seamless: bool,
    pub disable_trilinear_optimization: bool,
    pub border: [Float; 4],
    pub lod_bias: Float,
    pub lod_clamp: [Float; 2],
    pub anisotropy: u32,
}

/// One field of a [`Sampler`] with a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Setting {
    Address([Address; 3]),
    Filter(Filter),
    MipFilter(Filter),
    Normalized(bool),
    ReadAsInteger(bool),
    Srgb(bool),
    Seamless(bool),
    DisableTrilinearOptimization(bool),
    Border([Float; 4]),
    LodBias(Float),
    LodClamp([Float; 2]),
    Anisotropy(u32),
}

impl Setting {
    /// The field's key in case files.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Address(_) => "address",
            Self::Filter(_) => "filter",
            Self::MipFilter(_) => "mip_filter",
            Self::Normalized(_) => "normalized",
            Self::ReadAsInteger(_) => "read_as_integer",
            Self::Srgb(_) => "srgb",
            Self::Seamless(_) => "seamless",
            Self::DisableTrilinearOptimization(_) => "disable_trilinear_optimization",
            Self::Border(_) => "border",
            Self::LodBias(_) => "lod_bias",
            Self::LodClamp(_) => "lod_clamp",
            Self::Anisotropy(_) => "anisotropy",
        }
    }
}

impl Sampler {
    pub fn settings(&self) -> [Setting; 12] {
        [
            Setting::Address(self.address),
            Setting::Filter(self.filter),
            Setting::MipFilter(self.mip_filter),
            Setting::Normalized(self.normalized),
            Setting::ReadAsInteger(self.read_as_integer),
            Setting::Srgb(self.srgb),
            Setting::Seamless(self.seamless),
            Setting::DisableTrilinearOptimization(self.disable_trilinear_optimization),
            Setting::Border(self.border),
            Setting::LodBias(self.lod_bias),
            Setting::LodClamp(self.lod_clamp),
            Setting::Anisotropy(self.anisotropy),
        ]
    }

    #[must_use]
    pub fn with(mut self, setting: Setting) -> Self {
        match setting {
            Setting::Address(value) => self.address = value,
            Setting::Filter(value) => self.filter = value,
            Setting::MipFilter(value) => self.mip_filter = value,
            Setting::Normalized(value) => self.normalized = value,
            Setting::ReadAsInteger(value) => self.read_as_integer = value,
            Setting::Srgb(value) => self.srgb = value,
            Setting::Seamless(value) => self.seamless = value,
            Setting::DisableTrilinearOptimization(on) => self.disable_trilinear_optimization = on,
            Setting::Border(value) => self.border = value,
            Setting::LodBias(value) => self.lod_bias = value,
            Setting::LodClamp(value) => self.lod_clamp = value,
            Setting::Anisotropy(value) => self.anisotropy = value,
        }
        self
    }

    /// The mode that takes effect: wrap and mirror need normalized coordinates (ADR-4).
    pub fn effective_address(&self, axis: usize) -> Address {
        match self.address[axis] {
            Address::Wrap | Address::Mirror if !self.normalized => Address::Clamp,
            mode => mode,
        }
    }
}
