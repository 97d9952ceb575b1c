//! The calls that read descriptors back, and what each field should then hold.

use super::{
    builder::Builder,
    kept::variable,
    list::{FieldCheck, Op},
    memory::Memory,
};
use crate::{
    case::{Address, Binding, Bound, Layout, Resource},
    device::cuda::{
        abi::*,
        call::{Argument, Field, Handle, Slot, Typed, Value},
        code, encode,
        fields::{self, CStruct, Fields},
        function as cu,
        reference::Reference,
    },
};

/// The getters of one step.
pub struct Getters<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    pub binding: Binding,
    pub step: usize,
}

/// A finding's name for a member of a resource descriptor, whichever kind that describes.
fn resource_field(field: &Field) -> String {
    let name = match field.name.rsplit('.').next().unwrap_or_default() {
        "hArray" | "hMipmappedArray" | "devPtr" => "handle",
        "sizeInBytes" => "width",
        other => other,
    };
    name.into()
}

impl Getters<'_, '_> {
    fn declare<T: CStruct>(&mut self, name: &'static str) -> Handle<T> {
        Handle::of(
            self.builder
                .declare(variable(T::C_TYPE, name), size_of::<T>().div_ceil(8) as u32),
        )
    }

    fn expect(&mut self, name: String, set: Value, got: (Slot, Option<&'static Field>)) {
        let (binding, step) = (self.binding, self.step);
        self.builder.push(Op::Readback(
            FieldCheck {
                binding,
                step,
                name,
                set,
                got,
            }
            .into(),
        ));
    }

    fn expect_all(&mut self, got: Slot, fields: Fields, name: fn(&Field) -> String) {
        for (field, set) in fields {
            self.expect(name(field), set, (got, Some(field)));
        }
    }

    pub fn of_object(&mut self, object: Handle<CUtexObject>, bound: Bound, memory: Value) {
        let Bound {
            layout,
            view,
            sampler,
            ..
        } = bound;
        let (resource, texture, viewed) = (
            self.declare("resource"),
            self.declare("settings"),
            self.declare("view"),
        );
        self.builder
            .call(cu::cuTexObjectGetResourceDesc(resource.result(), object));
        self.builder
            .call(cu::cuTexObjectGetTextureDesc(texture.result(), object));
        let get_view = cu::cuTexObjectGetResourceViewDesc(viewed.result(), object);
        let (name, status) = (
            get_view.function.name(),
            self.builder.handle::<u32>("CUresult", "status").slot(),
        );
        self.builder.push(match view {
            Some(_) => Op::Call(get_view),
            None => Op::Status(get_view, status, code::INVALID_VALUE),
        });
        self.expect_all(
            texture.slot(),
            fields::texture(&encode::texture(&sampler)),
            |field| field.name.into(),
        );
        self.expect_all(
            resource.slot(),
            fields::resource(&layout, memory),
            resource_field,
        );
        match view.map(|view| fields::view(&encode::view(&layout, &view))) {
            Some(set) => {
                self.expect_all(viewed.slot(), set, |field| format!("view.{}", field.name))
            }
            // Without a view the getter fails (OBJ-10), and its code is the field.
            None => self.expect(
                name.into(),
                u64::from(code::INVALID_VALUE).into(),
                (status, None),
            ),
        }
    }

    /// Of the last level, if the memory is an array.
    pub fn of_array(&mut self, memory: &Memory) {
        let (whole, last) = (memory.layout, memory.layout.levels - 1);
        if whole.resource.is_array() {
            let (got, array) = (self.declare("descriptor"), self.builder.level(memory, last));
            self.builder
                .call(cu::cuArray3DGetDescriptor(got.result(), Handle::of(array)));
            let set = fields::array(&encode::described_array(&Layout {
                extent: whole.level_extent(last),
                ..whole
            }));
            self.expect_all(got.slot(), set, |field| format!("array.{}", field.name));
        }
    }

    /// The getter of a surface object, or else of the reference, must give the array back.
    pub fn of_surface(
        &mut self,
        handle: Result<Value, Handle<CUsurfref>>,
        layout: &Layout,
        array: Value,
    ) {
        let got = self.declare::<ResourceDesc>("resource");
        let level = Layout {
            resource: Resource::Array,
            ..*layout
        };
        let mut set = fields::resource(&level, array);
        self.builder.call(match handle {
            Ok(object) => cu::cuSurfObjectGetResourceDesc(got.result(), Handle::of(object)),
            Err(reference) => {
                set.retain(|(field, _)| field.name.ends_with("hArray"));
                let member = Typed::new(Argument::Result(got.slot(), Some(set[0].0)));
                cu::cuSurfRefGetArray(member, reference)
            }
        });
        self.expect_all(got.slot(), set, |field| format!("surface.{}", field.name));
    }

    /// What a reference is bound to. An unaligned address reads back as either of two (REF-5).
    fn bound_memory(&mut self, reference: Reference, layout: Layout, memory: Value) {
        let Layout {
            resource, offset, ..
        } = layout;
        let call = match resource {
            Resource::Array => {
                cu::cuTexRefGetArray(self.builder.handle("CUarray", "bound").result(), reference)
            }
            Resource::Mipmapped => cu::cuTexRefGetMipmappedArray(
                self.builder.handle("CUmipmappedArray", "bound").result(),
                reference,
            ),
            Resource::Linear | Resource::Pitch2d => cu::cuTexRefGetAddress(
                self.builder.handle("CUdeviceptr", "bound").result(),
                reference,
            ),
        };
        if let (Argument::Result(got, _), 0) = (
            &call.arguments[0],
            offset % self.builder.target.limits.base_alignment.max(1),
        ) {
            let got = *got;
            self.builder.call(call);
            self.expect("handle".into(), memory, (got, None));
        }
    }

    pub fn of_reference(&mut self, reference: Reference, bound: Bound, memory: Value) {
        self.bound_memory(reference, bound.layout, memory);
        let Bound {
            layout, sampler, ..
        } = bound;
        let (got, mut set) = (
            self.declare::<TextureDesc>("settings").slot(),
            fields::texture(&encode::texture(&sampler)),
        );
        let format = self.builder.handle("CUarray_format", "format");
        let channels = self.builder.handle("int", "channels");
        macro_rules! member {
            ($name:literal) => {{
                let found = set.iter().find(|(field, _)| field.name == $name);
                Typed::new(Argument::Result(
                    got,
                    Some(found.expect("it is a member").0),
                ))
            }};
        }
        let calls = vec![
            cu::cuTexRefGetFormat(format.result(), channels.result(), reference),
            cu::cuTexRefGetAddressMode(member!("addressMode[0]"), reference, 0u32),
            cu::cuTexRefGetAddressMode(member!("addressMode[1]"), reference, 1u32),
            cu::cuTexRefGetFilterMode(member!("filterMode"), reference),
            cu::cuTexRefGetFlags(member!("flags"), reference),
            cu::cuTexRefGetMaxAnisotropy(member!("maxAnisotropy"), reference),
            cu::cuTexRefGetMipmapFilterMode(member!("mipmapFilterMode"), reference),
            cu::cuTexRefGetMipmapLevelBias(member!("mipmapLevelBias"), reference),
            cu::cuTexRefGetMipmapLevelClamp(
                member!("minMipmapLevelClamp"),
                member!("maxMipmapLevelClamp"),
                reference,
            ),
            cu::cuTexRefGetBorderColor(member!("borderColor[0]"), reference),
        ];
        self.builder.repeat(1, calls);
        // The third mode has no getter, and the colour is set only in border mode (REF-12).
        let has_border = sampler.address.contains(&Address::Border);
        set.retain(|(it, _)| {
            it.name != "addressMode[2]" && (has_border || !it.name.starts_with("borderColor"))
        });
        self.expect_all(got, set, |field| field.name.into());
        let array = encode::array(&layout);
        self.expect(
            "format".into(),
            u64::from(array.format).into(),
            (format.slot(), None),
        );
        self.expect(
            "numChannels".into(),
            u64::from(array.channels).into(),
            (channels.slot(), None),
        );
    }
}
