//! From the driver's descriptors to a texture of the model.

use crate::{
    case::{Layout, Limits, Resource, Sampler, Source, View},
    device::cuda::{abi::*, decode},
    model::{Error, Texture},
};

pub fn invalid(cause: impl Into<String>) -> Error {
    Error::Argument(cause.into())
}

pub fn layout(
    resource: &ResourceDesc,
    array: Option<&ArrayDesc>,
    levels: u32,
) -> Result<Layout, Error> {
    let layout = match resource.kind {
        RESOURCE_ARRAY | RESOURCE_MIPMAPPED => {
            let array =
                array.ok_or_else(|| invalid("an array needs its descriptor, and array is NULL"))?;
            decode::array(
                array,
                (resource.kind == RESOURCE_MIPMAPPED).then_some(levels),
            )
            .ok_or_else(|| {
                format!("CUDA has no array with this format, extent and flags: {array:?}")
            })
        }
        RESOURCE_LINEAR | RESOURCE_PITCH2D => {
            // The address counts only through its alignment.
            let offset = (resource.handle % u64::from(Limits::DOCUMENTED.base_alignment)) as u32;
            let ResourceDesc {
                format, channels, ..
            } = resource;
            (decode::memory(resource).map(|layout| Layout { offset, ..layout })).ok_or_else(|| {
                format!(
                    "CUDA has no memory of this size in format {format:#x} with {channels} channels"
                )
            })
        }
        kind => Err(format!("{kind} is no resource type")),
    };
    layout.map_err(invalid)
}

/// `texfuzz_texture`
pub struct OwnedTexture {
    pub layout: Layout,
    view: Option<View>,
    sampler: Sampler,
    texels: Vec<u8>,
}

impl OwnedTexture {
    pub fn new(
        layout: Layout,
        sampler: &TextureDesc,
        view: Option<&ViewDesc>,
        texels: &[u8],
    ) -> Result<Self, Error> {
        let view = view.map(|view| {
            decode::view(view)
                .ok_or_else(|| invalid(format!("{:#x} is no view format", view.format)))
        });
        Source::new(layout, Sampler::default(), &[]).validate()?;
        let unknown = "an address mode or a filter is not CUDA's; zero the texture descriptor before filling it in";
        let texture = Self {
            layout,
            view: view.transpose()?,
            sampler: decode::sampler(sampler).ok_or_else(|| invalid(unknown))?,
            texels: packed(&layout, texels)?,
        };
        texture.model()?;
        Ok(texture)
    }

    pub fn model(&self) -> Result<Texture<'_>, Error> {
        Texture::with_view(self.layout, self.view, self.sampler, &self.texels)
    }
}

/// The texels without the padding of pitched rows, which the last row may lack.
fn packed(layout: &Layout, texels: &[u8]) -> Result<Vec<u8>, Error> {
    if layout.resource != Resource::Pitch2d {
        return Ok(texels.into());
    }
    let (row, pitch, rows) = (
        layout.row_bytes(),
        layout.row_stride(),
        layout.extent[1] as usize,
    );
    let (most, given) = (pitch * rows, texels.len());
    if !(most - (pitch - row)..=most).contains(&given) {
        let cause =
            format!("{rows} rows that lie {pitch} bytes apart take {most} bytes, not {given}");
        return Err(invalid(cause));
    }
    Ok(Vec::from_iter((0..rows).map(|y| &texels[y * pitch..][..row])).concat())
}
