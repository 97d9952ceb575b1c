//! An open device: what it is, and the calls that concern all of it.
#![allow(unsafe_code)]

use super::api::{Api, Called};
use crate::{
    case::{Environment, Failure, Format, Limits, SurfaceLimits},
    device::cuda::{abi::*, code, encode, function::Function, version::Version},
};
use serde::{Deserialize, Serialize};
use std::{cell::Cell, ffi::CStr, marker::PhantomData, ptr::null_mut};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub environment: Environment,
    pub ordinal: u32,
    /// Tells cards apart, and the MIG instances of one card. It stays out of findings and reports.
    pub uuid: Option<String>,
    /// 90 is compute capability 9.0.
    pub capability: u32,
    pub multiprocessors: u32,
    pub limits: Limits,
    pub version: Version,
    /// Whether a display's watchdog ends long launches.
    pub has_watchdog: bool,
    /// Whether only one process at a time can open the device.
    pub is_exclusive: bool,
    /// The functions that texfuzz can use and the driver lacks.
    pub missing: Vec<String>,
}

pub struct Device {
    api: &'static Api,
    pub info: DeviceInfo,
    /// The context is current on one thread only.
    thread: PhantomData<*const ()>,
}

impl Device {
    pub(super) fn open(
        api: &'static Api,
        version: Version,
        release: &str,
        ordinal: u32,
    ) -> Called<Self> {
        let (mut device, mut context, mut name, mut uuid) = (0, null_mut(), [0u8; 256], [0; 16]);
        // SAFETY: each call writes a local that is large enough, or takes what one returned.
        let has_uuid = unsafe {
            api.cuDeviceGet(&mut device, ordinal.cast_signed())?;
            api.cuDeviceGetName(name.as_mut_ptr().cast(), 255, device)?;
            api.cuDevicePrimaryCtxRetain(&mut context, device)?;
            api.cuCtxSetCurrent(context)?;
            api.cuDeviceGetUuid(&mut uuid, device).is_ok()
        };
        // A limit that the driver does not know is zero.
        let failed = Cell::new(Ok(()));
        let is_known = |asked: Called<()>| match asked {
            Err(Failure::Error { code, .. })
                if code != code::INVALID_VALUE && !code::means_missing(code) =>
            {
                failed.set(asked);
                false
            }
            asked => asked.is_ok(),
        };
        let attribute = |attribute: Attribute| {
            let mut value = 0;
            // SAFETY: it writes one local integer.
            let asked = unsafe { api.cuDeviceGetAttribute(&mut value, attribute as u32, device) };
            value.max(0).cast_unsigned() * u32::from(is_known(asked))
        };
        let (mut granularity, memory) = (0, AllocationProperties::on_device(device));
        // SAFETY: it reads and writes locals. Kind 0 is the least granularity.
        let asked = unsafe { api.cuMemGetAllocationGranularity(&mut granularity, &memory, 0) };
        let granularity = u32::try_from(granularity).unwrap_or(0) * u32::from(is_known(asked));
        let linear_width = |format, channels| {
            let (mut width, format) = (0, encode::format(format, channels));
            // SAFETY: it writes one local size.
            let known = unsafe {
                api.cuDeviceGetTexture1DLinearMaxWidth(&mut width, format, channels, device)
            };
            known
                .ok()
                .map(|()| u32::try_from(width).unwrap_or(u32::MAX))
        };
        let missing = Function::ALL.iter().filter(|&&function| !api.has(function));
        let name = CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy();
        let capability = 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
            + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        let info = DeviceInfo {
            environment: Environment {
                arch: format!("sm_{capability}"),
                simulated: name.to_lowercase().contains("simulated"),
                device: name.into(),
                driver: release.into(),
            },
            ordinal,
            uuid: has_uuid.then(|| hex::encode(uuid)),
            capability,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            limits: limits(attribute, linear_width, granularity),
            version,
            has_watchdog: attribute(Attribute::CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
            is_exclusive: attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) != 0,
            missing: missing.map(|function| function.name().into()).collect(),
        };
        failed.into_inner()?;
        Ok(Self {
            api,
            info,
            thread: PhantomData,
        })
    }

    pub fn api(&self) -> &'static Api {
        self.api
    }

    pub fn has(&self, function: &str) -> bool {
        !self.info.missing.iter().any(|missing| missing == function)
    }

    pub fn synchronize(&self) -> Called<()> {
        // SAFETY: it takes no arguments.
        unsafe { self.api.cuCtxSynchronize() }
    }

    pub fn free_bytes(&self) -> Called<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two local sizes.
        unsafe { self.api.cuMemGetInfo(&mut free, &mut total)? };
        Ok(free)
    }
}

fn limits(
    attribute: impl Fn(Attribute) -> u32,
    linear_width: impl Fn(Format, u32) -> Option<u32>,
    granularity: u32,
) -> Limits {
    use Attribute::*;
    let or_usual = |alignment: u32, usual: u32| if alignment == 0 { usual } else { alignment };
    // The attribute is deprecated, since the limit depends on the size of a texel.
    let linear = |(format, channels)| {
        linear_width(format, channels)
            .unwrap_or_else(|| attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH))
    };
    let (bytes, words) = (Format::U8, Format::F32);
    Limits {
        base_alignment: or_usual(
            attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT),
            Limits::DOCUMENTED.base_alignment,
        ),
        pitch_alignment: or_usual(
            attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT),
            Limits::DOCUMENTED.pitch_alignment,
        ),
        linear: [(bytes, 1), (bytes, 2), (words, 1), (words, 2), (words, 4)].map(linear),
        pitch2d: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH,
        ]
        .map(&attribute),
        d1: attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH),
        d2: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
        ]
        .map(&attribute),
        d3: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
        ]
        .map(&attribute),
        d3_alternate: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE,
        ]
        .map(&attribute),
        d1_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS,
        ]
        .map(&attribute),
        d2_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
        ]
        .map(&attribute),
        cube: attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH),
        cube_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS,
        ]
        .map(&attribute),
        gather: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT,
        ]
        .map(&attribute),
        d1_mipmapped: attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH),
        d2_mipmapped: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT,
        ]
        .map(&attribute),
        surface: surface_limits(&attribute),
        granularity,
    }
}

fn surface_limits(attribute: impl Fn(Attribute) -> u32) -> SurfaceLimits {
    use Attribute::*;
    SurfaceLimits {
        d1: attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH),
        d2: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT,
        ]
        .map(&attribute),
        d3: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
        ]
        .map(&attribute),
        d1_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS,
        ]
        .map(&attribute),
        d2_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
        ]
        .map(&attribute),
        cube: attribute(CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH),
        cube_layered: [
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS,
        ]
        .map(&attribute),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::{Layout, Resource, Shape};

    #[test]
    fn the_linear_limit_follows_the_texel_and_a_thin_volume_may_be_deeper() {
        use Attribute::*;
        let attribute = |attribute| match attribute {
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE
            | CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE => 10,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE => 400,
            _ => 100,
        };
        let limits = limits(attribute, |_, channels| (channels == 4).then_some(50), 0);
        for (resource, shape, channels, extent, fits) in [
            (Resource::Linear, Shape::D1, 4, [50, 1, 1], true),
            (Resource::Linear, Shape::D1, 4, [51, 1, 1], false),
            (Resource::Linear, Shape::D1, 1, [100, 1, 1], true),
            (Resource::Array, Shape::D3, 1, [10, 10, 400], true),
            (Resource::Array, Shape::D3, 1, [10, 10, 401], false),
            (Resource::Array, Shape::D3, 1, [11, 10, 101], false),
            (Resource::Array, Shape::D3, 1, [100, 100, 100], true),
        ] {
            let layout = Layout {
                resource,
                ..Layout::array(shape, Format::F32, channels, extent)
            };
            assert_eq!(limits.exceeded(&layout).is_none(), fits, "{layout:?}");
        }
    }
}
