//! The runtime calls that make a texture and fill it.

use crate::{
    case::{
        CudaNamed, Format, Layout, Pattern, Region, Resource, Shape, Texels, Values, View,
        little_endian,
    },
    device::cuda::encode,
    explain::diagnose::spell::wrap,
};

/// More than this cannot be read at a glance, nor compiled quickly.
const MOST_LISTED_BYTES: usize = 256 << 10;

/// Lines of `main`.
#[derive(Default)]
pub struct Body {
    pub lines: Vec<String>,
    uploads: usize,
}

macro_rules! put {
    ($body:expr, $($text:tt)+) => { $body.lines.push(format!($($text)+)) };
}
pub(super) use put;

fn channel_format(
    Layout {
        format, channels, ..
    }: &Layout,
) -> String {
    let kind = format!(
        "cudaChannelFormatKind{}",
        format.cuda_names().kind.replace('#', &channels.to_string())
    );
    match format.channel_bytes().filter(|_| format.is_plain()) {
        Some(bytes) => {
            let bits = [0, 1, 2, 3]
                .map(|channel| (8 * bytes * usize::from(channel < *channels)).to_string());
            format!("cudaCreateChannelDesc({}, {kind})", bits.join(", "))
        }
        None => format!("cudaCreateChannelDesc<{kind}>()"),
    }
}

fn view_format(layout: &Layout, view: View) -> String {
    let (format, channels) = layout.viewed_format(Some(view));
    let names = format.cuda_names();
    let name = match (
        encode::view_format(format, channels),
        format.channel_bytes(),
        format.facts().1,
    ) {
        (None, ..) => "None".into(),
        (_, None, _) => names.kind.into(),
        (_, Some(2), Values::Float) => format!("Half{channels}"),
        (_, _, Values::Float) => format!("Float{channels}"),
        (_, Some(bytes), _) => format!(
            "{}{}{channels}",
            names.kind,
            ["Char", "Short", "Int"][bytes / 2]
        ),
    };
    format!("cudaResViewFormat{name}")
}

/// The C type that holds a channel, and the channels' values in it.
fn listed(format: Format, bytes: &[u8]) -> (String, Vec<String>) {
    let width = format.channel_bytes().unwrap_or(4);
    let words = || bytes.chunks(width).map(little_endian);
    let unused = 32 - 8 * width;
    match format.facts().1 {
        Values::Float
            if format == Format::F32 && words().all(|bits| f32::from_bits(bits).is_finite()) =>
        {
            (
                "float".into(),
                words()
                    .map(|bits| format!("{:?}f", f32::from_bits(bits)))
                    .collect(),
            )
        }
        Values::Signed if format.channel_bytes().is_some() => {
            let values = words().map(|bits| ((bits << unused).cast_signed() >> unused).to_string());
            (format!("int{}_t", 8 * width), values.collect())
        }
        Values::Unsigned if format.channel_bytes().is_some() => (
            format!("uint{}_t", 8 * width),
            words().map(|bits| bits.to_string()).collect(),
        ),
        Values::Float | Values::Signed | Values::Unsigned | Values::Srgb => (
            format!("uint{}_t", 8 * width),
            words().map(|bits| format!("{bits:#x}")).collect(),
        ),
    }
}

impl Body {
    /// Declares `resource` with the suffix, and allocates its memory.
    pub fn allocate(&mut self, suffix: &str, layout: &Layout) {
        let Layout {
            extent: [width, height, _],
            pitch,
            offset,
            levels,
            ..
        } = *layout;
        let (resource, format) = (format!("resource{suffix}"), format!("format{suffix}"));
        put!(
            self,
            "cudaChannelFormatDesc {format} = {};",
            channel_format(layout)
        );
        put!(
            self,
            "cudaResourceDesc {resource} = {{{}}};",
            layout.resource.runtime_name()
        );
        let array = encode::array(layout);
        let extent = format!(
            "make_cudaExtent({}, {}, {})",
            array.width, array.height, array.depth
        );
        let flags = [
            (layout.shape.is_layered(), "cudaArrayLayered"),
            (layout.shape.is_cube(), "cudaArrayCubemap"),
            (layout.gather, "cudaArrayTextureGather"),
            (layout.surface, "cudaArraySurfaceLoadStore"),
        ];
        let flags: Vec<_> = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
        let flags = if flags.is_empty() {
            String::new()
        } else {
            format!(", {}", flags.join(" | "))
        };
        if !layout.resource.is_array() {
            put!(self, "char *memory{suffix};");
            put!(
                self,
                "CHECK(cudaMalloc(&memory{suffix}, {}));",
                layout.footprint()
            );
        }
        let start = format!(
            "memory{suffix}{}",
            if offset > 0 {
                format!(" + {offset}")
            } else {
                String::new()
            }
        );
        match layout.resource {
            Resource::Array => put!(
                self,
                "CHECK(cudaMalloc3DArray(&{resource}.res.array.array, &{format}, {extent}{flags}));"
            ),
            Resource::Mipmapped => put!(
                self,
                "CHECK(cudaMallocMipmappedArray(&{resource}.res.mipmap.mipmap, &{format}, {extent}, {levels}{flags}));"
            ),
            Resource::Linear => put!(
                self,
                "{resource}.res.linear = {{{start}, {format}, {}}};",
                layout.bytes()
            ),
            Resource::Pitch2d => put!(
                self,
                "{resource}.res.pitch2D = {{{start}, {format}, {width}, {height}, {pitch}}};"
            ),
        }
    }

    /// Fills a region, or every level.
    pub fn upload(
        &mut self,
        suffix: &str,
        layout: &Layout,
        region: Option<Region>,
        texels: &Texels,
    ) -> Result<(), &'static str> {
        let bytes = texels.bytes(layout, region);
        let mut rest = &bytes[..];
        for region in layout.regions(region) {
            let own;
            (own, rest) = rest.split_at(layout.region_bytes(&region));
            self.uploads += 1;
            let number = if self.uploads > 1 {
                self.uploads.to_string()
            } else {
                String::new()
            };
            self.texels(&format!("texels{number}"), layout, &region, texels, own)?;
            self.copy(&number, suffix, layout, &region);
        }
        Ok(())
    }

    fn texels(
        &mut self,
        name: &str,
        layout: &Layout,
        region: &Region,
        texels: &Texels,
        bytes: &[u8],
    ) -> Result<(), &'static str> {
        let width = layout.format.channel_bytes().unwrap_or(4);
        let (count, channels) = (bytes.len() / width, layout.element_bytes() / width);
        let (c_type, _) = listed(layout.format, &bytes[..width]);
        let is_whole_numbers =
            layout.format.channel_bytes().is_some() && layout.format != Format::F16;
        match *texels {
            _ if count > 16 && bytes.iter().all(|&byte| byte == 0) => {
                put!(self, "static {c_type} {name}[{count}];")
            }
            Texels::Generated {
                pattern: Pattern::Ramp,
                seed,
            } if count > 16 && is_whole_numbers => {
                let ([x, y, z], [columns, rows, _]) = (
                    region.origin.map(u64::from),
                    region.size.map(|n| n as usize),
                );
                let first =
                    (u64::from(seed) + x + 17 * y + 59 * z + 101 * u64::from(region.level)) % 251;
                let terms = [
                    (37, 1, channels),
                    (1, channels, columns),
                    (17, channels * columns, rows),
                    (59, channels * columns * rows, region.size[2] as usize),
                ];
                let terms =
                    terms
                        .iter()
                        .filter(|term| term.2 > 1)
                        .map(|&(factor, stride, size)| {
                            let index = if stride > 1 {
                                format!("i / {stride}")
                            } else {
                                "i".into()
                            };
                            let index = if stride * size < count {
                                format!("{index} % {size}")
                            } else {
                                index
                            };
                            if factor > 1 {
                                format!("{index} * {factor}")
                            } else {
                                index
                            }
                        });
                let terms: Vec<_> = terms
                    .chain((first > 0).then(|| first.to_string()))
                    .collect();
                put!(self, "static {c_type} {name}[{count}];");
                put!(
                    self,
                    "for (long i = 0; i < {count}; i++) {name}[i] = ({}) % 251 + 1;",
                    terms.join(" + ")
                );
            }
            _ if bytes.len() > MOST_LISTED_BYTES => return Err("its texels are too many to list"),
            _ => {
                let (c_type, values) = listed(layout.format, bytes);
                let text = format!("static {c_type} {name}[] = {{{}}};", values.join(", "));
                put!(self, "{}", wrap(&text, 108).join("\n        "));
            }
        }
        Ok(())
    }

    fn copy(&mut self, number: &str, suffix: &str, layout: &Layout, region: &Region) {
        let Region {
            level,
            origin: [x, y, z],
            size: [width, height, depth],
        } = *region;
        let (element, texels) = (layout.element_bytes(), format!("texels{number}"));
        let row = width as usize * element;
        let mut array = format!("resource{suffix}.res.array.array");
        if !layout.resource.is_array() {
            let pitch = layout.row_stride();
            let start = layout.offset as usize + y as usize * pitch + x as usize * element;
            let to = if start > 0 {
                format!("memory{suffix} + {start}")
            } else {
                format!("memory{suffix}")
            };
            return put!(
                self,
                "CHECK(cudaMemcpy2D({to}, {pitch}, {texels}, {row}, {row}, {height}, cudaMemcpyHostToDevice));"
            );
        } else if layout.resource == Resource::Mipmapped {
            array = format!("level{number}");
            put!(self, "cudaArray_t {array};");
            put!(
                self,
                "CHECK(cudaGetMipmappedArrayLevel(&{array}, resource{suffix}.res.mipmap.mipmap, {level}));"
            );
        }
        if matches!(layout.shape, Shape::D1 | Shape::D2) {
            let x = x as usize * element;
            return put!(
                self,
                "CHECK(cudaMemcpy2DToArray({array}, {x}, {y}, {texels}, {row}, {row}, {height}, cudaMemcpyHostToDevice));"
            );
        }
        let copy = format!("copy{number}");
        // The runtime counts a compressed array's texels, and not its blocks.
        let edge = if layout.format.is_compressed() { 4 } else { 1 };
        put!(self, "cudaMemcpy3DParms {copy} = {{}};");
        put!(
            self,
            "{copy}.srcPtr = make_cudaPitchedPtr({texels}, {row}, {width}, {height});"
        );
        put!(self, "{copy}.dstArray = {array};");
        if region.origin != [0; 3] {
            put!(
                self,
                "{copy}.dstPos = make_cudaPos({}, {}, {z});",
                x * edge,
                y * edge
            );
        }
        put!(
            self,
            "{copy}.extent = make_cudaExtent({}, {}, {depth});",
            width * edge,
            height * edge
        );
        put!(self, "{copy}.kind = cudaMemcpyHostToDevice;");
        put!(self, "CHECK(cudaMemcpy3D(&{copy}));");
    }

    /// Declares `view` with the suffix.
    pub fn view(&mut self, suffix: &str, layout: &Layout, view: View) {
        let it = encode::view(layout, &view);
        put!(
            self,
            "cudaResourceViewDesc view{suffix} = {{{}, {}, {}, {}}};",
            view_format(layout, view),
            it.width,
            it.height,
            it.depth
        );
        for (name, [first, last]) in [("MipmapLevel", view.levels), ("Layer", view.layers)] {
            if last > 0 {
                put!(
                    self,
                    "view{suffix}.first{name} = {first}, view{suffix}.last{name} = {last};"
                );
            }
        }
    }
}
