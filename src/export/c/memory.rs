//! The calls that create and write a texture's memory, as `run::memory` makes them.

use super::{
    data, descriptors,
    pass::Pass,
    text::{list, put},
};
use crate::{
    case::{Layout, Region, Resource, Step, Texels, Texture, Via},
    diagnose::spell,
    driver::encode,
    kernel::store::{self, Store},
};

impl Pass<'_> {
    /// Declares `memory<index>` and its descriptors. A case that is not launched gets no texels.
    pub(super) fn create_memory(&mut self, index: usize, fills: bool) {
        let Texture {
            layout,
            texels,
            view,
            ..
        } = &self.case.textures[index];
        let is_used = self.has_handle(index)
            || self
                .case
                .fetches
                .iter()
                .any(|fetch| fills && fetch.textures.contains(&index))
            || self.case.steps.iter().any(|step| match *step {
                Step::Write { texture, .. } => fills && texture == index,
                Step::Rebind { texture, to } => fills && to == index && self.has_handle(texture),
                _ => false,
            });
        put!(
            self.code,
            "/* Texture {index}: {}. */",
            spell::layout(layout)
        );
        if layout.resource.is_array() {
            self.create_array(index, layout);
            if fills {
                self.write_texels(&format!("texels{index}"), index, Via::Host, None, texels);
            }
        } else if fills {
            self.create_buffer(index, layout, texels);
        } else {
            put!(self.code, "CUdeviceptr base{index};");
            self.call(format!("cuMemAlloc(&base{index}, {})", layout.footprint()));
            put!(
                self.code,
                "CUdeviceptr memory{index} = base{index} + {};",
                layout.offset
            );
            self.cleanup
                .push(self.checked(&format!("cuMemFree(base{index})")));
        }
        if self.uses_objects() {
            let resource = descriptors::resource(layout, &format!("memory{index}"));
            put!(
                self.code,
                "CUDA_RESOURCE_DESC resource{index} = {resource};"
            );
            if let Some(view) = view {
                put!(
                    self.code,
                    "CUDA_RESOURCE_VIEW_DESC view{index} = {};",
                    descriptors::view(layout, view)
                );
            }
        } else if !is_used {
            put!(self.code, "(void)memory{index};");
        }
    }

    fn create_array(&mut self, index: usize, layout: &Layout) {
        put!(
            self.code,
            "CUDA_ARRAY3D_DESCRIPTOR shape{index} = {};",
            descriptors::array(layout)
        );
        let (kind, create, destroy) = match layout.resource {
            Resource::Array => (
                "CUarray",
                format!("cuArray3DCreate(&memory{index}, &shape{index})"),
                "cuArrayDestroy",
            ),
            _ => (
                "CUmipmappedArray",
                format!(
                    "cuMipmappedArrayCreate(&memory{index}, &shape{index}, {})",
                    layout.levels
                ),
                "cuMipmappedArrayDestroy",
            ),
        };
        put!(self.code, "{kind} memory{index};");
        self.call(create);
        self.cleanup
            .push(self.checked(&format!("{destroy}(memory{index})")));
    }

    fn create_buffer(&mut self, index: usize, layout: &Layout, texels: &Texels) {
        let name = format!("texels{index}");
        let on_heap = data::texels(&mut self.code, self.globals, &name, layout, None, texels);
        let upload = match layout.footprint() == layout.bytes() {
            true => format!("upload({name}, {})", layout.bytes()),
            false => format!(
                "upload_rows({name}, {}, {}, {}, {})",
                layout.row_bytes(),
                layout.extent[1],
                layout.offset,
                layout.row_stride()
            ),
        };
        put!(self.code, "CUdeviceptr memory{index} = {upload};");
        if on_heap {
            self.cleanup.push(format!("free({name});"));
        }
    }

    /// Writes a region, or every level. `name` is for the texels, and begins every other name.
    pub(super) fn write_texels(
        &mut self,
        name: &str,
        texture: usize,
        via: Via,
        region: Option<Region>,
        texels: &Texels,
    ) {
        let layout = &self.case.textures[texture].layout;
        if data::texels(&mut self.code, self.globals, name, layout, region, texels) {
            self.cleanup.push(format!("free({name});"));
        }
        if via != Via::Host {
            let bytes: usize = layout
                .regions(region)
                .map(|region| layout.region_bytes(&region))
                .sum();
            put!(
                self.code,
                "CUdeviceptr {name}_source = upload({name}, {bytes});"
            );
        }
        let mut start = 0;
        for region in layout.regions(region) {
            let source = match (via, start) {
                (Via::Host, 0) => name.into(),
                (Via::Host, _) => format!("(const char *){name} + {start}"),
                (_, 0) => format!("{name}_source"),
                _ => format!("{name}_source + {start}"),
            };
            let (mut target, mut part) = (format!("memory{texture}"), name.to_owned());
            if layout.resource == Resource::Mipmapped {
                part = format!("{name}_level{}", region.level);
                put!(self.code, "CUarray {part};");
                self.call(format!(
                    "cuMipmappedArrayGetLevel(&{part}, {target}, {})",
                    region.level
                ));
                target.clone_from(&part);
            }
            if matches!(via, Via::Host | Via::Device) {
                let copy = descriptors::copy(layout, &region, &target, &source, via == Via::Host);
                put!(self.code, "CUDA_MEMCPY3D {part}_copy = {copy};");
                self.call(match self.globals.has_streams {
                    true => format!("cuMemcpy3DAsync(&{part}_copy, stream)"),
                    false => format!("cuMemcpy3D(&{part}_copy)"),
                });
            } else {
                self.store(&part, layout, &region, &target, &source);
            }
            start += layout.region_bytes(&region);
        }
    }

    fn store(&mut self, name: &str, layout: &Layout, region: &Region, target: &str, source: &str) {
        let target = if layout.resource.is_array() {
            put!(self.code, "CUsurfObject {name}_surface;");
            self.call(format!(
                "cuSurfObjectCreate(&{name}_surface, &(CUDA_RESOURCE_DESC){})",
                descriptors::array_resource(target)
            ));
            self.cleanup
                .push(self.checked(&format!("cuSurfObjectDestroy({name}_surface)")));
            format!("{name}_surface")
        } else {
            let to = encode::copy(layout, 0, region).to;
            format!("{target} + {}", to.y * to.pitch + to.x_bytes)
        };
        let store = Store::new(layout);
        let module = self.load_module(store.ptx(), Vec::new());
        put!(self.code, "CUfunction {name}_kernel;");
        self.call(format!(
            "cuModuleGetFunction(&{name}_kernel, {module}, \"{}\")",
            store::ENTRY
        ));
        let numbers = store.parameters(layout, region);
        let given = list(
            numbers
                .iter()
                .map(|number| format!("&(uint32_t){{{number}}}")),
        );
        let parameters = format!("&(uint64_t){{{target}}}, &(uint64_t){{{source}}}, {given}");
        let blocks = numbers[0].div_ceil(store::BLOCK);
        self.launch(
            &format!("{name}_kernel"),
            [blocks, 1],
            [store::BLOCK, 1],
            &parameters,
        );
    }
}
