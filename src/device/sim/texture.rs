//! Texture objects, and what a launch finds behind an object or a reference.

use super::{
    CuResult,
    context::Context,
    decode,
    fault::Fault,
    new_handle,
    objects::{Array, Texture},
    pointer::{In, Out},
    require,
    snapshot::Snapshot,
};
use crate::{
    case::{Binding, Format, Layout, Resource, Shape, Stored, View},
    device::cuda::{abi::*, code},
    model::deviation::{self, Deviation},
};

/// Whether an object over linear or pitched memory can have this format.
fn suits_memory(format: Format) -> bool {
    format.is_plain() || format == Format::Unorm1010102
}

impl Context {
    /// Checks that a resource is live, and lies inside its allocation.
    pub fn layout_of(&self, resource: &ResourceDesc) -> CuResult<Layout> {
        match resource.kind {
            RESOURCE_ARRAY => self.level_layout(resource.handle),
            RESOURCE_MIPMAPPED => Ok(self.arrays.get(resource.handle)?.layout),
            RESOURCE_LINEAR | RESOURCE_PITCH2D => {
                let layout = decode::memory(resource)?;
                self.rows_of(resource, &layout)?;
                Ok(layout)
            }
            _ => Err(code::INVALID_VALUE),
        }
    }

    /// Linear or pitched memory from its first texel to its last.
    fn rows_of(&self, resource: &ResourceDesc, layout: &Layout) -> CuResult<&[u8]> {
        let rows = layout.level(0).size[1] as usize;
        let span = (rows - 1) * layout.row_stride() + layout.row_bytes();
        let bytes = self.memory.get(resource.handle, span);
        bytes.ok_or(code::INVALID_VALUE)
    }

    pub fn create_object(
        &mut self,
        object: Out<u64>,
        resource: In<ResourceDesc>,
        settings: In<TextureDesc>,
        view: In<ViewDesc>,
    ) -> CuResult {
        let (resource, settings, view) = (resource.read()?, settings.read()?, view.read().ok());
        let layout = self.layout_of(&resource).or(Err(code::INVALID_VALUE))?;
        let sampler = decode::sampler(&settings)?;
        let decoded = view.map(|view| decode::view(&view, &layout)).transpose()?;
        let names_format = decoded.is_none_or(|view| view.format.is_some());
        require(names_format || !self.pose.has(Deviation::ViewFormatNoneRefused))?;
        let is_unclamped = deviation::is_unclamped_nv12(&layout, &sampler);
        require(!(is_unclamped && self.pose.has(Deviation::Nv12AddressRefused)))?;
        require(resource.flags == 0 && !layout.is_packed_video())?;
        self.pose.admit(&layout, &sampler)?;
        require(layout.resource.is_array() || suits_memory(layout.format))?;
        require(sampler.srgb || !layout.format.is_srgb())?;
        require(!sampler.seamless || layout.shape.is_cube())?;
        self.faults.creating_object(&layout, view.is_some())?;
        let texture = Texture {
            binds: Vec::new(),
            resource,
            settings,
            view,
            remembered: self.faults.new_object(&layout),
        };
        let handle = self.spare_objects.pop().unwrap_or_else(new_handle);
        object.write(self.objects.add_as(handle, texture))
    }

    pub fn destroy_object(&mut self, object: u64) -> CuResult {
        let texture = self.objects.remove(object).or(Err(code::INVALID_VALUE))?;
        self.spare_objects.push(object);
        self.memory.used += self.faults.leaked_bytes();
        self.history.destroyed(&texture.remembered);
        Ok(())
    }

    fn object(&self, object: u64) -> CuResult<&Texture> {
        self.objects.get(object).or(Err(code::INVALID_VALUE))
    }

    /// NVIDIA's driver leaves out the pitch of a single row.
    pub fn object_resource(&self, resource: Out<ResourceDesc>, object: u64) -> CuResult {
        let given = self.object(object)?.resource;
        let is_lost = given.height == 1 && self.pose.has(Deviation::PitchNotReadBack);
        resource.write(ResourceDesc {
            pitch: if is_lost { 0 } else { given.pitch },
            ..given
        })
    }

    /// NVIDIA's driver leaves out the border colour.
    pub fn object_settings(&self, settings: Out<TextureDesc>, object: u64) -> CuResult {
        let given = self.object(object)?.settings;
        let is_lost = self.pose.has(Deviation::BorderNotReadBack);
        settings.write(TextureDesc {
            border: if is_lost { [0.0; 4] } else { given.border },
            address: given.address.map(|mode| self.faults.reported_mode(mode)),
            ..given
        })
    }

    /// Without a view NVIDIA's driver gives zeros, not the documented error.
    pub fn object_view(&self, view: Out<ViewDesc>, object: u64) -> CuResult {
        let given = self.object(object)?.view;
        require(given.is_some() || self.pose.has(Deviation::MissingViewReadBack))?;
        view.write(given.unwrap_or_default())
    }

    /// Fails for whatever would be unsafe to fetch from on a GPU.
    pub fn snapshot(&mut self, handle: u64) -> CuResult<Snapshot> {
        let (binding, texture) = match self.objects.get(handle) {
            Ok(object) => (Binding::Object, object),
            Err(_) => (Binding::Reference, self.references.get(handle)?),
        };
        let layout = self.layout_of(&texture.resource)?;
        let view = texture.view.map(|view| decode::view(&view, &layout));
        let view = view.transpose()?;
        let inside = |view: View| view.levels[1] < layout.levels && view.layers[1] < layout.layers;
        require(view.is_none_or(inside))?;
        require(layout.resource.is_array() || (view.is_none() && suits_memory(layout.format)))?;
        let (texels, copied_last) = self.texels_of(&texture.resource, &layout)?;
        let array = self.array_of(&texture.resource).map(|(array, _)| array);
        // Only a sparse array may be fetched from where it has no memory.
        require(array.is_none_or(|it| it.mapped.is_some() || it.has_memory(&it.layout.level(0))))?;
        let mapped = array
            .and_then(|it| it.mapped.clone())
            .filter(|it| !it.is_whole());
        let stale = deviation::after_binds(&texture.binds).filter(|it| self.pose.has(it.0));
        let mut snapshot = Snapshot {
            binding,
            layout,
            view,
            sampler: decode::sampler(&texture.settings)?,
            texels,
            copied_last,
            mapped,
            change_unit: stale.map_or(|unit| unit, |it| it.1),
        };
        let texture = (self.objects.get_mut(handle)).or(self.references.get_mut(handle))?;
        self.faults.distort(&mut snapshot, &mut texture.remembered);
        Ok(snapshot)
    }

    /// The array of a resource and its first level, unless it is linear or pitched memory.
    fn array_of(&self, resource: &ResourceDesc) -> Option<(&Array, u32)> {
        let (array, level) = match resource.kind {
            RESOURCE_MIPMAPPED => (resource.handle, 0),
            RESOURCE_ARRAY => self
                .levels
                .get(resource.handle)
                .ok()
                .map(|it| (it.array, it.number))?,
            _ => return None,
        };
        Some((self.arrays.get(array).ok()?, level))
    }

    fn texels_of(&self, resource: &ResourceDesc, layout: &Layout) -> CuResult<(Stored, bool)> {
        let Some((array, level)) = self.array_of(resource) else {
            let texels = self.memory.texels(resource.handle, layout);
            let mut texels = texels.ok_or(code::INVALID_VALUE)?;
            let within = resource.handle + 1..resource.handle + layout.bytes() as u64;
            let second = self.mappings.range(within).next();
            if let Some((start, _)) = second.filter(|_| self.faults.has(Fault::SecondMapping)) {
                texels
                    .range_mut((start - resource.handle) as usize..layout.bytes())
                    .fill(0);
            }
            return Ok((texels, false));
        };
        let mut texels = match level {
            0 => array.texels.clone(),
            _ if self.faults.blanks_level(level) => Stored::zeros(layout.bytes()),
            _ => array
                .texels
                .rows(array.layout.level_start(level), layout.bytes(), 0, 1),
        };
        // NVIDIA's driver makes a texture over one level read other memory for its later layers.
        let is_one_of_several = layout.resource == Resource::Array && array.layout.levels > 1;
        if is_one_of_several
            && layout.shape != Shape::D3
            && self.pose.has(Deviation::LevelMisplacesLayers)
        {
            let first = layout.bytes() / layout.level(0).size[2] as usize;
            texels.range_mut(first..layout.bytes()).fill(0);
        }
        if deviation::is_short_plane(layout) && self.pose.has(Deviation::ShortPlaneMisplacesTexels)
        {
            let rows = texels.range_mut(0..layout.bytes());
            for (index, row) in (0..).zip(rows.chunks_mut(layout.row_bytes())) {
                let right = usize::from(index < layout.extent[1]) * deviation::RIGHT_ROW_BYTES;
                row.iter_mut().skip(right).for_each(|byte| *byte = 0);
            }
        }
        Ok((texels, array.copied_last))
    }
}
