//! The simulated machine: its devices, their attributes and their contexts.
#![allow(unsafe_code)]

use super::{
    CuResult,
    context::Context,
    decode,
    fault::{Fault, PlantedFaults},
    pointer::{Out, write_host},
    pose::Pose,
    require,
};
use crate::{
    case::Limits,
    device::cuda::{abi::Attribute, code},
};
use std::{
    cell::Cell,
    collections::BTreeMap,
    ffi::{CString, c_char},
    fs::File,
};

const MAX_DEVICES: u32 = 64;
pub const MULTIPROCESSORS: u32 = 4;

thread_local! {
    /// The handle of the thread's current context.
    static CURRENT: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
pub struct Simulator {
    pub plan: PlantedFaults,
    pub pose: Pose,
    /// What keeps other processes off an exclusive device.
    claim: Option<File>,
    /// The calls that needed a context.
    calls: u64,
    /// The machine's number for each visible device. Empty until `cuInit` succeeds.
    visible: Vec<u32>,
    contexts: BTreeMap<u32, Context>,
    error_names: BTreeMap<u32, CString>,
}

impl Simulator {
    pub fn new(plan: PlantedFaults) -> Self {
        Self {
            plan,
            ..Self::default()
        }
    }

    /// From a comma-separated list of poses and faults.
    pub fn parse(list: &str) -> Result<Self, String> {
        let (pose, faults) = Pose::split(list)?;
        Ok(Self {
            pose,
            ..Self::new(PlantedFaults::parse(&faults)?)
        })
    }

    /// The current context, unless an earlier launch ruined it.
    pub fn current(&mut self) -> CuResult<&mut Context> {
        self.initialized()?;
        let context = (self.contexts.values_mut()).find(|it| it.handle == CURRENT.get());
        let context = context.ok_or(code::INVALID_CONTEXT)?;
        self.calls += 1;
        context.ruined = context.ruined.or(self.pose.trouble(self.calls));
        context.ruined.map_or(Ok(context), Err)
    }

    fn initialized(&self) -> CuResult {
        require(!self.visible.is_empty()).or(Err(code::NOT_INITIALIZED))
    }

    fn number(&self, ordinal: i32) -> CuResult<u32> {
        self.initialized()?;
        let number = self.visible.get(ordinal as usize);
        number.copied().ok_or(code::INVALID_DEVICE)
    }

    pub fn init(&mut self, flags: u32) -> CuResult {
        require(flags == 0)?;
        if self.plan.everywhere().has(Fault::DeadDriver) {
            return Err(code::SYSTEM_DRIVER_MISMATCH);
        }
        let count = match std::env::var("TEXFUZZ_SIM_DEVICES") {
            Ok(count) => count.trim().parse().or(Err(code::INVALID_VALUE))?,
            Err(_) => 1,
        };
        require(count <= MAX_DEVICES)?;
        let chosen = std::env::var("CUDA_VISIBLE_DEVICES").ok();
        self.visible = visible_devices(count, chosen.as_deref());
        self.initialized().or(Err(code::NO_DEVICE))
    }

    pub fn error_name(&mut self, error: u32, name: Out<*const c_char>) -> CuResult {
        let described = code::describe(error);
        let known = described.split(['(', ')']).nth(1);
        let Some(text) = known.or((error == code::SUCCESS).then_some("CUDA_SUCCESS")) else {
            name.offer(std::ptr::null());
            return Err(code::INVALID_VALUE);
        };
        let kept = self.error_names.entry(error);
        let kept = kept.or_insert_with(|| CString::new(text).unwrap_or_default());
        name.write(kept.as_ptr())
    }

    pub fn version(&self, version: Out<i32>) -> CuResult {
        version.write(self.pose.version.cast_signed())
    }

    pub fn device_count(&self, count: Out<i32>) -> CuResult {
        self.initialized()?;
        count.write(self.visible.len() as i32)
    }

    pub fn device(&self, device: Out<i32>, ordinal: i32) -> CuResult {
        self.number(ordinal)?;
        device.write(ordinal)
    }

    /// # Safety
    /// `name` has room for `length` bytes.
    pub unsafe fn device_name(&self, name: Out<u8>, length: i32, device: i32) -> CuResult {
        self.number(device)?;
        require(length > 0 && name.address() != 0)?;
        let own = match self.pose.capability {
            90 => "Hopper (simulated)",
            _ => "GPU (simulated)",
        };
        let bytes = own.bytes().take(length as usize - 1).chain([0]);
        // SAFETY: the caller's promise.
        unsafe { write_host(name.address(), &bytes.collect::<Vec<_>>()) };
        Ok(())
    }

    pub fn device_uuid(&self, uuid: Out<[u8; 16]>, device: i32) -> CuResult {
        let mut bytes = *b"....simulated...";
        bytes[..4].copy_from_slice(&self.number(device)?.to_be_bytes());
        uuid.write(bytes)
    }

    /// The older call names the card, which all its MIG instances share.
    pub fn card_uuid(&self, uuid: Out<[u8; 16]>, device: i32) -> CuResult {
        self.number(device)?;
        self.device_uuid(uuid, if self.pose.mig { 0 } else { device })
    }

    pub fn attribute(&self, value: Out<i32>, attribute: u32, device: i32) -> CuResult {
        let limits = self.pose.limit(self.plan.on(self.number(device)?).limits());
        let mut all = attributes(&limits, self.pose).into_iter();
        let found = all.find(|&(name, _)| name as u32 == attribute);
        value.write(found.ok_or(code::INVALID_VALUE)?.1 as i32)
    }

    pub fn linear_width(
        &self,
        width: Out<usize>,
        format: u32,
        channels: u32,
        device: i32,
    ) -> CuResult {
        let limits = self.plan.on(self.number(device)?).limits();
        let bytes = decode::format(format, channels)?.element_bytes(channels);
        width.write(limits.linear_width(bytes) as usize)
    }

    pub fn retain_context(&mut self, handle: Out<u64>, device: i32) -> CuResult {
        let number = self.number(device)?;
        let faults = self.plan.on(number);
        if faults.has(Fault::DeadDevice) {
            return Err(code::ECC_UNCORRECTABLE);
        }
        if self.claim.is_none() {
            self.claim = self.pose.claim_device()?;
        }
        let context = self.contexts.entry(number);
        let context = context.or_insert_with(|| Context::new(faults));
        context.pose = self.pose;
        handle.write(context.handle)
    }

    pub fn set_context(&mut self, handle: u64) -> CuResult {
        self.initialized()?;
        let exists = (self.contexts.values()).any(|context| context.handle == handle);
        require(exists || handle == 0).or(Err(code::INVALID_CONTEXT))?;
        CURRENT.set(handle);
        Ok(())
    }
}

/// As with CUDA, the list ends at its first entry that names no device.
fn visible_devices(count: u32, chosen: Option<&str>) -> Vec<u32> {
    let Some(chosen) = chosen else {
        return (0..count).collect();
    };
    let number = |entry: &str| entry.trim().parse().ok().filter(|&number| number < count);
    chosen.split(',').map_while(number).collect()
}

#[rustfmt::skip]
fn attributes(limits: &Limits, pose: Pose) -> Vec<(Attribute, u32)> {
    use Attribute::*;
    vec![
        (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, pose.capability / 10),
        (CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, pose.capability % 10),
        (CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, pose.watchdog.into()),
        (CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, if pose.exclusive { 3 } else { 0 }),
        (CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, MULTIPROCESSORS),
        (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 256),
        (CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024),
        (CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32),
        (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 1 << 20),
        (CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 1),
        (CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, limits.base_alignment),
        (CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, limits.pitch_alignment),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, limits.linear[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, limits.pitch2d[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, limits.pitch2d[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH, limits.pitch2d[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, limits.d1),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, limits.d2[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, limits.d2[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, limits.d3[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, limits.d3[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, limits.d3[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE, limits.d3_alternate[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE, limits.d3_alternate[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE, limits.d3_alternate[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH, limits.d1_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS, limits.d1_layered[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, limits.d2_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, limits.d2_layered[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS, limits.d2_layered[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH, limits.cube),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH, limits.cube_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS, limits.cube_layered[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH, limits.gather[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT, limits.gather[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH, limits.d1_mipmapped),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH, limits.d2_mipmapped[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT, limits.d2_mipmapped[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH, limits.surface.d1),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, limits.surface.d2[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT, limits.surface.d2[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, limits.surface.d3[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT, limits.surface.d3[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH, limits.surface.d3[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH, limits.surface.d1_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS, limits.surface.d1_layered[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH, limits.surface.d2_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT, limits.surface.d2_layered[1]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS, limits.surface.d2_layered[2]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH, limits.surface.cube),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH, limits.surface.cube_layered[0]),
        (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS, limits.surface.cube_layered[1]),
    ]
}

#[cfg(test)]
mod tests {
    use super::visible_devices;

    #[test]
    fn visible_devices_are_reordered_and_end_at_a_bad_entry() {
        assert_eq!(visible_devices(3, None), [0, 1, 2]);
        assert_eq!(visible_devices(3, Some("2, 0")), [2, 0]);
        assert_eq!(visible_devices(3, Some("1,7,0")), [1]);
        assert_eq!(visible_devices(3, Some("")), [0; 0]);
    }
}
