//! The calls that read descriptors back, and the checks of their fields.

use super::{pass::Pass, text::put};
use crate::{
    case::{Bound, Readback, Resource},
    run::{object_fields, reference_fields},
};

const VIEW_GETTER: &str = "cuTexObjectGetResourceViewDesc";

/// The getters of a reference, with `$` for the reference.
const REFERENCE_GETTERS: [&str; 10] = [
    "cuTexRefGetFormat(&format, &channels, $)",
    "cuTexRefGetAddressMode(&got.addressMode[0], $, 0)",
    "cuTexRefGetAddressMode(&got.addressMode[1], $, 1)",
    "cuTexRefGetFilterMode(&got.filterMode, $)",
    "cuTexRefGetFlags(&got.flags, $)",
    "cuTexRefGetMaxAnisotropy((int *)&got.maxAnisotropy, $)",
    "cuTexRefGetMipmapFilterMode(&got.mipmapFilterMode, $)",
    "cuTexRefGetMipmapLevelBias(&got.mipmapLevelBias, $)",
    "cuTexRefGetMipmapLevelClamp(&got.minMipmapLevelClamp, &got.maxMipmapLevelClamp, $)",
    "cuTexRefGetBorderColor(got.borderColor, $)",
];

impl Pass<'_> {
    pub(super) fn describe(&mut self, step: usize, texture: usize) {
        let bound = self.bounds[texture];
        self.code.line("{");
        self.code.line("CUDA_TEXTURE_DESC got = {0};");
        let fields = if self.uses_objects() {
            self.code.line("CUDA_RESOURCE_DESC resource = {0};");
            self.code.line("CUDA_RESOURCE_VIEW_DESC view = {0};");
            self.call(format!(
                "cuTexObjectGetResourceDesc(&resource, object{texture})"
            ));
            self.call(format!("cuTexObjectGetTextureDesc(&got, object{texture})"));
            let get_view = format!("{VIEW_GETTER}(&view, object{texture})");
            if bound.view.is_some() {
                self.call(get_view);
            } else {
                put!(
                    self.code,
                    "CUresult status = {get_view}; /* it has no view */"
                );
                put!(
                    self.code,
                    "if (status != CUDA_ERROR_INVALID_VALUE) {}",
                    self.checked("status")
                );
            }
            object_fields(&bound, 0)
        } else {
            self.code.line("CUarray_format format;");
            self.code.line("int channels;");
            for getter in REFERENCE_GETTERS {
                self.call(getter.replace('$', &format!("reference{texture}")));
            }
            reference_fields(&bound)
        };
        for (field, set) in fields {
            let readback = Readback {
                binding: self.binding,
                step,
                field: field.into(),
                set,
                got: set,
            };
            if self
                .demand
                .is_some_and(|demand| demand.checks_field(&bound, readback))
            {
                let set = match field {
                    "handle" => format!("(uintptr_t)memory{}", bound.memory),
                    _ => format!("{set:#x}"),
                };
                put!(
                    self.code,
                    "expect_field(\"{field}\", {set}, {});",
                    self.returned(&bound, field)
                );
            }
        }
        self.code.line("}");
    }

    /// The C expression for the bits that a getter returned in a field.
    fn returned(&self, bound: &Bound, field: &str) -> String {
        let resource = bound.layout.resource;
        let member = if resource == Resource::Linear {
            "resource.res.linear"
        } else {
            "resource.res.pitch2D"
        };
        match (field, resource) {
            ("format", _) if !self.uses_objects() => "format".into(),
            ("numChannels", _) if !self.uses_objects() => "channels".into(),
            (VIEW_GETTER, _) => "status".into(),
            ("resType", _) => "resource.resType".into(),
            ("handle", Resource::Array) => "(uintptr_t)resource.res.array.hArray".into(),
            ("handle", Resource::Mipmapped) => {
                "(uintptr_t)resource.res.mipmap.hMipmappedArray".into()
            }
            ("handle", _) => format!("{member}.devPtr"),
            ("width", Resource::Linear) => format!("{member}.sizeInBytes"),
            ("format" | "numChannels" | "width" | "height" | "pitchInBytes", _) => {
                format!("{member}.{field}")
            }
            _ if field.starts_with("view.") => field.into(),
            _ if field.starts_with("borderColor")
                || field.ends_with("Bias")
                || field.ends_with("Clamp") =>
            {
                format!("bits_of(got.{field})")
            }
            _ => format!("got.{field}"),
        }
    }
}
