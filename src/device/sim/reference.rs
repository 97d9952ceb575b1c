//! The `cuTexRef*` calls.

use super::{
    CuResult,
    context::Context,
    decode,
    fault::Remembered,
    pointer::{In, Out},
    require,
};
use crate::{
    case::{Format, Limits},
    device::cuda::{abi::*, code::INVALID_VALUE, encode},
};

impl Context {
    fn bind(&mut self, reference: u64, resource: ResourceDesc) -> CuResult {
        let layout = self.layout_of(&resource)?;
        let is_bc6h = matches!(layout.format, Format::Bc6h | Format::Bc6hSigned);
        require(layout.resource.is_array() || !is_bc6h)?;
        let texture = self.references.get_mut(reference)?;
        texture.resource = ResourceDesc {
            format: encode::format(layout.format, layout.channels),
            channels: layout.channels,
            ..resource
        };
        texture.remembered = Remembered::over(&layout);
        texture.binds.retain(|&kind| kind != layout.resource);
        texture.binds.push(layout.resource);
        Ok(())
    }

    fn bind_any_array(&mut self, reference: u64, kind: u32, handle: u64, flags: u32) -> CuResult {
        require(flags == CU_TRSA_OVERRIDE_FORMAT)?;
        let resource = ResourceDesc {
            kind,
            handle,
            ..ResourceDesc::default()
        };
        self.bind(reference, resource)
    }

    pub fn bind_array(&mut self, reference: u64, array: u64, flags: u32) -> CuResult {
        self.bind_any_array(reference, RESOURCE_ARRAY, array, flags)
    }

    pub fn bind_mipmapped(&mut self, reference: u64, array: u64, flags: u32) -> CuResult {
        self.bind_any_array(reference, RESOURCE_MIPMAPPED, array, flags)
    }

    /// The texture starts at the aligned address below `address`, and grows by the difference.
    pub fn bind_linear(
        &mut self,
        offset: Out<usize>,
        reference: u64,
        address: u64,
        bytes: usize,
    ) -> CuResult {
        let excess = address % u64::from(Limits::DOCUMENTED.base_alignment);
        let resource = ResourceDesc {
            kind: RESOURCE_LINEAR,
            handle: address - excess,
            width: bytes.saturating_add(excess as usize),
            ..self.references.get(reference)?.resource
        };
        offset.write(excess as usize).or(require(excess == 0))?;
        self.bind(reference, resource)
    }

    pub fn bind_pitched(
        &mut self,
        reference: u64,
        descriptor: In<FlatArrayDesc>,
        address: u64,
        pitch: usize,
    ) -> CuResult {
        let descriptor = descriptor.read()?;
        let resource = ResourceDesc {
            kind: RESOURCE_PITCH2D,
            handle: address,
            format: descriptor.format,
            channels: descriptor.channels,
            width: descriptor.width,
            height: descriptor.height,
            pitch,
            ..ResourceDesc::default()
        };
        self.bind(reference, resource)
    }

    fn settings(&mut self, reference: u64) -> CuResult<&mut TextureDesc> {
        Ok(&mut self.references.get_mut(reference)?.settings)
    }

    fn address_mode(&mut self, reference: u64, axis: u32) -> CuResult<&mut u32> {
        let modes = &mut self.settings(reference)?.address;
        modes.get_mut(axis as usize).ok_or(INVALID_VALUE)
    }

    pub fn set_format(&mut self, reference: u64, format: u32, channels: u32) -> CuResult {
        decode::format(format, channels)?;
        let resource = &mut self.references.get_mut(reference)?.resource;
        (resource.format, resource.channels) = (format, channels);
        Ok(())
    }

    pub fn set_address_mode(&mut self, reference: u64, axis: u32, mode: u32) -> CuResult {
        decode::address(mode)?;
        *self.address_mode(reference, axis)? = mode;
        Ok(())
    }

    pub fn set_filter(&mut self, reference: u64, filter: u32) -> CuResult {
        decode::filter(filter)?;
        self.settings(reference)?.filter = filter;
        Ok(())
    }

    pub fn set_mip_filter(&mut self, reference: u64, filter: u32) -> CuResult {
        decode::filter(filter)?;
        self.settings(reference)?.mip_filter = filter;
        Ok(())
    }

    pub fn set_bias(&mut self, reference: u64, bias: f32) -> CuResult {
        self.settings(reference)?.lod_bias = bias;
        Ok(())
    }

    pub fn set_clamp(&mut self, reference: u64, least: f32, most: f32) -> CuResult {
        self.settings(reference)?.lod_clamp = [least, most];
        Ok(())
    }

    pub fn set_anisotropy(&mut self, reference: u64, anisotropy: u32) -> CuResult {
        self.settings(reference)?.anisotropy = anisotropy;
        Ok(())
    }

    pub fn set_border(&mut self, reference: u64, color: In<[f32; 4]>) -> CuResult {
        self.settings(reference)?.border = color.read()?;
        Ok(())
    }

    pub fn set_flags(&mut self, reference: u64, flags: u32) -> CuResult {
        require(flags & !decode::REFERENCE_FLAGS == 0)?;
        self.settings(reference)?.flags = flags;
        Ok(())
    }

    fn get_bound(&self, memory: Out<u64>, reference: u64, kinds: &[u32]) -> CuResult {
        let resource = &self.references.get(reference)?.resource;
        require(kinds.contains(&resource.kind) && resource.handle != 0)?;
        memory.write(resource.handle)
    }

    pub fn get_array(&self, array: Out<u64>, reference: u64) -> CuResult {
        self.get_bound(array, reference, &[RESOURCE_ARRAY])
    }

    pub fn get_mipmapped(&self, array: Out<u64>, reference: u64) -> CuResult {
        self.get_bound(array, reference, &[RESOURCE_MIPMAPPED])
    }

    pub fn get_address(&self, address: Out<u64>, reference: u64) -> CuResult {
        self.get_bound(address, reference, &[RESOURCE_LINEAR, RESOURCE_PITCH2D])
    }

    pub fn get_address_mode(&mut self, mode: Out<u32>, reference: u64, axis: u32) -> CuResult {
        let set = *self.address_mode(reference, axis)?;
        mode.write(self.faults.reported_mode(set))
    }

    pub fn get_filter(&mut self, filter: Out<u32>, reference: u64) -> CuResult {
        filter.write(self.settings(reference)?.filter)
    }

    pub fn get_format(&self, format: Out<u32>, channels: Out<u32>, reference: u64) -> CuResult {
        let resource = &self.references.get(reference)?.resource;
        format.offer(resource.format);
        channels.offer(resource.channels);
        Ok(())
    }

    pub fn get_mip_filter(&mut self, filter: Out<u32>, reference: u64) -> CuResult {
        filter.write(self.settings(reference)?.mip_filter)
    }

    pub fn get_bias(&mut self, bias: Out<f32>, reference: u64) -> CuResult {
        bias.write(self.settings(reference)?.lod_bias)
    }

    pub fn get_clamp(&mut self, least: Out<f32>, most: Out<f32>, reference: u64) -> CuResult {
        let clamp = self.settings(reference)?.lod_clamp;
        least.write(clamp[0]).and(most.write(clamp[1]))
    }

    pub fn get_anisotropy(&mut self, anisotropy: Out<u32>, reference: u64) -> CuResult {
        anisotropy.write(self.settings(reference)?.anisotropy)
    }

    pub fn get_border(&mut self, color: Out<[f32; 4]>, reference: u64) -> CuResult {
        color.write(self.settings(reference)?.border)
    }

    pub fn get_flags(&mut self, flags: Out<u32>, reference: u64) -> CuResult {
        flags.write(self.settings(reference)?.flags)
    }
}
