//! The same calls in the runtime API. Each of the driver's becomes one of the runtime's.

use super::listing::{Listing, Printed};
use crate::{
    case::{
        Bound, CudaNamed, Filter, Float, Format, Layout, Resource, ResultType, Sampler, Shape,
        Storage, Values, View,
    },
    device::cuda::{
        abi::*,
        call::{Argument, Kind, Value},
        decode, encode,
        function::{Call, Function::*},
    },
    explain::export::script::{member, number},
};

const NO_COUNTERPART: &str = "one of its calls has no plain counterpart in the runtime API";

type Fields = Vec<(String, String)>;
/// A format and its channels.
type Texel = (Format, u32);

fn channel_format((format, channels): Texel) -> String {
    let kind = format.cuda_names().kind.replace('#', &channels.to_string());
    match format.channel_bytes().filter(|_| format.is_plain()) {
        Some(bytes) => {
            let bits = [0, 1, 2, 3]
                .map(|channel| (8 * bytes * usize::from(channel < channels)).to_string());
            format!(
                "cudaCreateChannelDesc({}, cudaChannelFormatKind{kind})",
                bits.join(", ")
            )
        }
        None => format!("cudaCreateChannelDesc<cudaChannelFormatKind{kind}>()"),
    }
}

fn view_format(viewed: Option<Texel>) -> String {
    let name = viewed.map_or("None".into(), |(format, channels)| {
        let kind = format.cuda_names().kind;
        match (format.channel_bytes(), format.facts().1) {
            (None, _) => kind.into(),
            (Some(2), Values::Float) => format!("Half{channels}"),
            (_, Values::Float) => format!("Float{channels}"),
            (Some(bytes), _) => format!("{kind}{}{channels}", ["Char", "Short", "Int"][bytes / 2]),
        }
    });
    format!("cudaResViewFormat{name}")
}

fn count(descriptor: &Argument, name: &str) -> u32 {
    member(descriptor, name).offset as u32
}

fn texel(descriptor: &Argument, format: &str, channels: &str) -> Printed<Texel> {
    let channels = count(descriptor, channels);
    let format = decode::format(count(descriptor, format), channels);
    Ok((format.ok_or(NO_COUNTERPART)?, channels))
}

fn sampler(settings: &Argument) -> Option<Sampler> {
    let (count, float) = (
        |name: &str| count(settings, name),
        |name: &str| Float(count(settings, name)).get(),
    );
    decode::sampler(&TextureDesc {
        address: [0, 1, 2].map(|axis| count(&format!("addressMode[{axis}]"))),
        filter: count("filterMode"),
        flags: count("flags"),
        anisotropy: count("maxAnisotropy"),
        mip_filter: count("mipmapFilterMode"),
        lod_bias: float("mipmapLevelBias"),
        lod_clamp: ["minMipmapLevelClamp", "maxMipmapLevelClamp"].map(float),
        border: [0, 1, 2, 3].map(|channel| float(&format!("borderColor[{channel}]"))),
        ..TextureDesc::default()
    })
}

/// The fields of a `cudaTextureDesc` that are not 0. The runtime holds the read mode and the filter
/// against the stored format, even under a view or on linear memory.
fn settings(sampler: Sampler, (stored, channels): Texel, view: Option<View>) -> Printed<Fields> {
    let layout = Layout::array(Shape::D1, stored, channels, [1; 3]);
    let bound = Bound {
        memory: 0,
        layout,
        view,
        sampler,
    };
    let is_float = layout.viewed_format(view).0.facts().1 == Values::Float;
    // It stands for `cudaReadModeElementType` here, which floats have too.
    let read_as_integer = is_float || bound.result() != ResultType::F32;
    let is_accepted = match (stored.facts(), read_as_integer) {
        ((Storage::Packed, _), _) => false,
        ((_, Values::Float), as_element) => as_element,
        ((Storage::Normalized(_) | Storage::Blocks(..), _), as_element) => !as_element,
        ((Storage::Plain(_), _), true) => sampler.filter == Filter::Point,
        ((Storage::Plain(_), _), false) => stored.is_promotable(),
    };
    is_accepted
        .then_some(())
        .ok_or("the runtime refuses this read mode or filter on this format")?;
    let own = Sampler {
        read_as_integer,
        ..sampler
    }
    .runtime_fields();
    let pairs = own.into_iter().zip(Sampler::zeroed().runtime_fields());
    Ok(pairs
        .filter_map(|(own, zero)| (own != zero).then_some(own))
        .collect())
}

impl Listing<'_> {
    pub fn runtime_type(c_type: &'static str) -> &'static str {
        match c_type {
            "CUarray" => "cudaArray_t",
            "CUmipmappedArray" => "cudaMipmappedArray_t",
            "CUdeviceptr" => "char *",
            "CUtexObject" => "cudaTextureObject_t",
            "CUsurfObject" => "cudaSurfaceObject_t",
            "CUresult" => "cudaError_t",
            "CUDA_RESOURCE_DESC" => "cudaResourceDesc",
            "CUDA_TEXTURE_DESC" => "cudaTextureDesc",
            "CUDA_RESOURCE_VIEW_DESC" => "cudaResourceViewDesc",
            other => other,
        }
    }

    pub fn runtime_call(&mut self, call: &Call) -> Printed {
        // The runtime loads its kernels itself. An array's descriptor has no like getter there.
        if !matches!(
            call.function,
            cuModuleLoadDataEx | cuModuleGetFunction | cuArray3DGetDescriptor
        ) {
            let (function, arguments) = self.runtime_form(call)?;
            self.put_call(function, arguments, None);
        }
        Ok(())
    }

    /// The function and its arguments, whose descriptors are declared first.
    pub fn runtime_form(&mut self, call: &Call) -> Printed<(&'static str, Vec<String>)> {
        let given = &call.arguments;
        let same_arguments = match call.function {
            cuArray3DCreate => return Ok(("cudaMalloc3DArray", self.array(call, None)?)),
            cuMipmappedArrayCreate => {
                return Ok(("cudaMallocMipmappedArray", self.array(call, given.get(2))?));
            }
            cuMemcpy3D => return Ok(("cudaMemcpy3D", vec![self.copy(&given[0])?])),
            cuTexObjectCreate => return Ok(("cudaCreateTextureObject", self.object(call)?)),
            cuSurfObjectCreate => {
                let (resource, _) = self.resource(&given[1])?;
                let surface = format!("&{}", self.value(number(&given[0])));
                return Ok(("cudaCreateSurfaceObject", vec![surface, resource]));
            }
            cuMipmappedArrayGetLevel => {
                let texel = self.texel_of(number(&given[1]))?;
                self.arrays
                    .extend(number(&given[0]).slot.map(|it| (it.index, texel)));
                "cudaGetMipmappedArrayLevel"
            }
            cuMemAlloc => "cudaMalloc",
            cuMemFree => "cudaFree",
            cuMemsetD8 => "cudaMemset",
            cuMemcpyHtoD | cuMemcpyDtoH => "cudaMemcpy",
            cuArrayDestroy => "cudaFreeArray",
            cuMipmappedArrayDestroy => "cudaFreeMipmappedArray",
            cuTexObjectDestroy => "cudaDestroyTextureObject",
            cuSurfObjectDestroy => "cudaDestroySurfaceObject",
            cuTexObjectGetResourceDesc => "cudaGetTextureObjectResourceDesc",
            cuTexObjectGetTextureDesc => "cudaGetTextureObjectTextureDesc",
            cuTexObjectGetResourceViewDesc => "cudaGetTextureObjectResourceViewDesc",
            cuSurfObjectGetResourceDesc => "cudaGetSurfaceObjectResourceDesc",
            cuCtxSynchronize => "cudaDeviceSynchronize",
            cuLaunchKernel => return Err("it needs the very PTX of repro.c"),
            cuModuleGetTexRef | cuModuleGetSurfRef => {
                return Err("the runtime API has no references");
            }
            _ => return Err(NO_COUNTERPART),
        };
        let mut arguments = self.driver_arguments(call);
        arguments.extend(match call.function {
            cuMemcpyHtoD => Some("cudaMemcpyHostToDevice".into()),
            cuMemcpyDtoH => Some("cudaMemcpyDeviceToHost".into()),
            _ => None,
        });
        Ok((same_arguments, arguments))
    }

    fn texel_of(&self, array: Value) -> Printed<Texel> {
        let known = array.slot.and_then(|it| self.arrays.get(&it.index));
        known.copied().ok_or(NO_COUNTERPART)
    }

    fn array(&mut self, call: &Call, levels: Option<&Argument>) -> Printed<Vec<String>> {
        let (array, descriptor) = (number(&call.arguments[0]), &call.arguments[1]);
        let (texel, format) = (
            texel(descriptor, "Format", "NumChannels")?,
            self.fresh("format"),
        );
        self.arrays.extend(array.slot.map(|it| (it.index, texel)));
        self.declare(
            format!("cudaChannelFormatDesc {format} = $;"),
            &format,
            [channel_format(texel)],
        );
        let [width, height, depth] = ["Width", "Height", "Depth"].map(|it| count(descriptor, it));
        let flags = [
            (CUDA_ARRAY3D_LAYERED, "cudaArrayLayered"),
            (CUDA_ARRAY3D_CUBEMAP, "cudaArrayCubemap"),
            (CUDA_ARRAY3D_TEXTURE_GATHER, "cudaArrayTextureGather"),
            (CUDA_ARRAY3D_SURFACE_LDST, "cudaArraySurfaceLoadStore"),
        ];
        let known = flags.iter().fold(0, |all, it| all | it.0);
        (count(descriptor, "Flags") & !known == 0)
            .then_some(())
            .ok_or(NO_COUNTERPART)?;
        let flags = flags
            .iter()
            .filter(|it| it.0 & count(descriptor, "Flags") != 0);
        let flags = flags.map(|it| it.1).collect::<Vec<_>>().join(" | ");
        let arguments = [
            Some(format!("&{}", self.value(array))),
            Some(format!("&{format}")),
            Some(format!("make_cudaExtent({width}, {height}, {depth})")),
            levels.map(|it| number(it).offset.to_string()),
            Some(if flags.is_empty() { "0".into() } else { flags }),
        ];
        Ok(arguments.into_iter().flatten().collect())
    }

    /// The runtime counts in texels where the driver counts an array's bytes or compressed blocks.
    fn copy(&mut self, copy: &Argument) -> Printed<String> {
        let arrays = ["srcArray", "dstArray"].map(|it| self.texel_of(member(copy, it)).ok());
        if matches!(arrays, [Some(one), Some(other)] if one.0.is_compressed() != other.0.is_compressed())
        {
            return Err(NO_COUNTERPART);
        }
        let (element, edge) = arrays[0]
            .or(arrays[1])
            .map_or((1, 1), |(format, channels)| {
                let bytes =
                    Layout::array(Shape::D1, format, channels, [1; 3]).element_bytes() as u32;
                (bytes, if format.is_compressed() { 4 } else { 1 })
            });
        let mut fields = Fields::new();
        for (side, array) in ["src", "dst"].into_iter().zip(arrays) {
            let [x, y, z, pitch, height] = ["XInBytes", "Y", "Z", "Pitch", "Height"]
                .map(|it| count(copy, &format!("{side}{it}")));
            let [host, device, handle] =
                ["Host", "Device", "Array"].map(|it| member(copy, &format!("{side}{it}")));
            let start = if array.is_some() {
                fields.push((format!("{side}Array"), self.value(handle)));
                [x / element * edge, y * edge, z]
            } else {
                let address = match host.slot {
                    Some(_) => self.number(Kind::HostAddress, host),
                    None => self.value(device),
                };
                let pointer = format!("make_cudaPitchedPtr({address}, {pitch}, {pitch}, {height})");
                fields.push((format!("{side}Ptr"), pointer));
                [x, y, z]
            };
            if let [x, y, z] = start
                && start != [0; 3]
            {
                fields.push((format!("{side}Pos"), format!("make_cudaPos({x}, {y}, {z})")));
            }
        }
        let [bytes, height, depth] = ["WidthInBytes", "Height", "Depth"].map(|it| count(copy, it));
        let extent = format!(
            "make_cudaExtent({}, {}, {depth})",
            bytes / element * edge,
            height * edge
        );
        let [from, to] = ["srcHost", "dstHost"].map(|it| {
            if member(copy, it).slot.is_some() {
                "Host"
            } else {
                "Device"
            }
        });
        fields.extend([
            ("extent".into(), extent),
            ("kind".into(), format!("cudaMemcpy{from}To{to}")),
        ]);
        Ok(self.put_struct("cudaMemcpy3DParms", "copy", fields))
    }

    /// Declares a `cudaResourceDesc`, and returns its address and the format of its texels.
    fn resource(&mut self, given: &Argument) -> Printed<(String, Texel)> {
        let (kind, own, numbers): (_, _, &[&str]) = match count(given, "resType") {
            RESOURCE_ARRAY => (Resource::Array, ["array.hArray", "array.array"], &[]),
            RESOURCE_MIPMAPPED => (
                Resource::Mipmapped,
                ["mipmap.hMipmappedArray", "mipmap.mipmap"],
                &[],
            ),
            RESOURCE_LINEAR => (Resource::Linear, ["linear.devPtr"; 2], &["sizeInBytes"]),
            _ => (
                Resource::Pitch2d,
                ["pitch2D.devPtr"; 2],
                &["width", "height", "pitchInBytes"],
            ),
        };
        let memory = member(given, &format!("res.{}", own[0]));
        let path = |name: &str| format!("res.{}", own[0].replace("devPtr", name));
        let mut fields = vec![
            ("resType".into(), kind.runtime_name().into()),
            (format!("res.{}", own[1]), self.value(memory)),
        ];
        let texel = match kind.is_array() {
            true => self.texel_of(memory)?,
            false => texel(given, &path("format"), &path("numChannels"))?,
        };
        fields.extend((!kind.is_array()).then(|| (path("desc"), channel_format(texel))));
        fields.extend(
            numbers
                .iter()
                .map(|name| (path(name), member(given, &path(name)).offset.to_string())),
        );
        Ok((
            self.put_struct("cudaResourceDesc", "resource", fields),
            texel,
        ))
    }

    fn object(&mut self, call: &Call) -> Printed<Vec<String>> {
        let [object, resource, given, view] = &call.arguments[..] else {
            return Err(NO_COUNTERPART);
        };
        let (resource, texel) = self.resource(resource)?;
        let (mut viewed, mut view_fields) = (None, Fields::new());
        if let Argument::Struct(it) = view {
            viewed = decode::view(&ViewDesc {
                format: count(view, "format"),
                ..ViewDesc::default()
            });
            let named = viewed
                .and_then(|it| it.format)
                .filter(|&(format, n)| encode::view_format(format, n).is_some());
            view_fields.extend(it.fields.iter().map(|(field, value)| match field.name {
                "format" => ("format".into(), view_format(named)),
                name => (name.into(), value.offset.to_string()),
            }));
        }
        let fields = settings(sampler(given).ok_or(NO_COUNTERPART)?, texel, viewed)?;
        let settings = self.put_struct("cudaTextureDesc", "settings", fields);
        let view = match view_fields.is_empty() {
            true => "nullptr".into(),
            false => self.put_struct("cudaResourceViewDesc", "view", view_fields),
        };
        Ok(vec![
            format!("&{}", self.value(number(object))),
            resource,
            settings,
            view,
        ])
    }
}
