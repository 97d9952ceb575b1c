//! Texture objects, surface objects and texture references.
#![allow(unsafe_code)]

use super::{
    Api, Called, Device, Owned,
    abi::*,
    encode::{self, ReferenceCall},
};
use crate::case::{Float, Layout, Resource, Sampler, View};
use std::ptr;

pub type TextureObject = Owned<CUtexObject>;
pub type SurfaceObject = Owned<CUsurfObject>;

impl Device {
    /// `memory` is the array, or the address of the first texel.
    pub fn texture_object(
        &self,
        layout: &Layout,
        memory: u64,
        view: Option<View>,
        sampler: &Sampler,
    ) -> Called<TextureObject> {
        let (resource, texture) = (encode::resource(layout, memory), encode::texture(sampler));
        let view = view.map(|view| encode::view(layout, &view));
        let view = view.as_ref().map_or(ptr::null(), ptr::from_ref);
        let create =
            |raw: &mut _| unsafe { self.api.cuTexObjectCreate(raw, &resource, &texture, view) };
        Owned::new(self.api, 0, create, Api::cuTexObjectDestroy)
    }

    pub fn surface_object(&self, array: u64) -> Called<SurfaceObject> {
        let resource = ResourceDesc {
            kind: RESOURCE_ARRAY,
            handle: array,
            ..ResourceDesc::default()
        };
        let create = |raw: &mut _| unsafe { self.api.cuSurfObjectCreate(raw, &resource) };
        Owned::new(self.api, 0, create, Api::cuSurfObjectDestroy)
    }
}

impl TextureObject {
    pub fn descriptors(&self) -> Called<(ResourceDesc, TextureDesc)> {
        let (mut resource, mut texture) = Default::default();
        unsafe {
            self.api
                .cuTexObjectGetResourceDesc(&mut resource, self.raw)?;
            self.api.cuTexObjectGetTextureDesc(&mut texture, self.raw)?;
        }
        Ok((resource, texture))
    }

    pub fn view(&self) -> Called<ViewDesc> {
        let mut view = ViewDesc::default();
        unsafe {
            self.api
                .cuTexObjectGetResourceViewDesc(&mut view, self.raw)?
        };
        Ok(view)
    }
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub(super) api: &'static Api,
    pub(super) raw: CUtexref,
}

impl Reference {
    /// Binds and sets up the reference, and returns the bind offset in texels (REF-5). `memory`
    /// is the array, or the address of the first texel.
    pub fn bind(&self, layout: &Layout, memory: u64, sampler: &Sampler) -> Called<u32> {
        let Self { api, raw } = *self;
        let ArrayDesc {
            width,
            height,
            format,
            channels,
            ..
        } = encode::array(layout);
        let mut offset = 0;
        unsafe {
            match layout.resource {
                Resource::Array => self.bind_array(memory as CUarray)?,
                Resource::Mipmapped => {
                    api.cuTexRefSetMipmappedArray(
                        raw,
                        memory as CUmipmappedArray,
                        CU_TRSA_OVERRIDE_FORMAT,
                    )?;
                }
                Resource::Linear => {
                    api.cuTexRefSetFormat(raw, format, channels.cast_signed())?;
                    api.cuTexRefSetAddress(&mut offset, raw, memory, layout.bytes())?;
                }
                Resource::Pitch2d => {
                    api.cuTexRefSetFormat(raw, format, channels.cast_signed())?;
                    let descriptor = FlatArrayDesc {
                        width,
                        height,
                        format,
                        channels,
                    };
                    api.cuTexRefSetAddress2D(raw, &descriptor, memory, layout.pitch as usize)?;
                }
            }
        }
        encode::reference_calls(sampler).try_for_each(|call| self.call(call))?;
        Ok((offset / layout.element_bytes()) as u32)
    }

    pub fn bind_array(&self, array: CUarray) -> Called<()> {
        unsafe {
            self.api
                .cuTexRefSetArray(self.raw, array, CU_TRSA_OVERRIDE_FORMAT)
        }
    }

    pub fn call(&self, call: ReferenceCall) -> Called<()> {
        let Self { api, raw } = *self;
        unsafe {
            match call {
                ReferenceCall::Flags(flags) => api.cuTexRefSetFlags(raw, flags),
                ReferenceCall::AddressMode { axis, mode } => {
                    api.cuTexRefSetAddressMode(raw, axis, mode)
                }
                ReferenceCall::BorderColor(color) => {
                    api.cuTexRefSetBorderColor(raw, &color.map(Float::get))
                }
                ReferenceCall::FilterMode(filter) => api.cuTexRefSetFilterMode(raw, filter),
                ReferenceCall::MipmapFilterMode(filter) => {
                    api.cuTexRefSetMipmapFilterMode(raw, filter)
                }
                ReferenceCall::MipmapLevelBias(bias) => {
                    api.cuTexRefSetMipmapLevelBias(raw, bias.get())
                }
                ReferenceCall::MipmapLevelClamp([least, most]) => {
                    api.cuTexRefSetMipmapLevelClamp(raw, least.get(), most.get())
                }
                ReferenceCall::MaxAnisotropy(ratio) => api.cuTexRefSetMaxAnisotropy(raw, ratio),
            }
        }
    }

    /// The format, the channel count and the settings. The third address mode cannot be asked
    /// for, and stays 0.
    pub fn settings(&self) -> Called<(u32, u32, TextureDesc)> {
        let Self { api, raw } = *self;
        let (mut format, mut channels, mut read) = (0, 0, TextureDesc::default());
        let [least, most] = &mut read.lod_clamp;
        unsafe {
            api.cuTexRefGetFormat(&mut format, &mut channels, raw)?;
            api.cuTexRefGetAddressMode(&mut read.address[0], raw, 0)?;
            api.cuTexRefGetAddressMode(&mut read.address[1], raw, 1)?;
            api.cuTexRefGetFilterMode(&mut read.filter, raw)?;
            api.cuTexRefGetFlags(&mut read.flags, raw)?;
            api.cuTexRefGetMaxAnisotropy(&mut read.anisotropy, raw)?;
            api.cuTexRefGetMipmapFilterMode(&mut read.mip_filter, raw)?;
            api.cuTexRefGetMipmapLevelBias(&mut read.lod_bias, raw)?;
            api.cuTexRefGetMipmapLevelClamp(least, most, raw)?;
            api.cuTexRefGetBorderColor(&mut read.border, raw)?;
        }
        Ok((format, channels, read))
    }
}
