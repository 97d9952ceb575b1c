//! Writes the parts of a case, leaving out what is at its default.

use super::data_files::DataFiles;
use crate::case::{
    Compile, Fetch, Float, Format, Kernel, Launch, Named, Op, Point, Points, Sampler, Shape,
    Texels, Texture, Values, spell_setting,
};
use crate::text::{list, only_if};
use half::f16;
use std::fmt::Display;

/// More channel values than this are written as hex.
const MOST_VALUES: usize = 64;
const LINE_WIDTH: usize = 96;

#[derive(Default)]
pub struct Out {
    pub text: String,
    /// Where large texels go, unless they are to be spelled out.
    pub files: Option<DataFiles>,
}

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn name(value: impl Named) -> String {
    quoted(value.name())
}

fn spell_channel(format: Format, bytes: &[u8]) -> String {
    let bits = crate::case::little_endian(bytes);
    let unused = 32 - 8 * bytes.len();
    match format.facts().1 {
        Values::Float if bytes.len() == 4 => Float(bits).to_string(),
        Values::Float => match f16::from_bits(bits as u16) {
            half if half.is_finite() => Float::new(half.to_f32()).to_string(),
            _ => format!("\"{bits:#06x}\""),
        },
        Values::Signed => ((bits << unused).cast_signed() >> unused).to_string(),
        Values::Unsigned | Values::Srgb => bits.to_string(),
    }
}

impl Out {
    pub fn header(&mut self, table: &str, repeated: bool) {
        self.text += &if repeated {
            format!("\n[[{table}]]\n")
        } else {
            format!("\n[{table}]\n")
        };
    }

    pub fn entry(&mut self, key: &str, value: impl Display) {
        self.text += &format!("{key} = {value}\n");
    }

    pub fn optional(&mut self, key: &str, value: Option<impl Display>) {
        value.into_iter().for_each(|value| self.entry(key, value));
    }

    pub fn changed<T: Display + PartialEq>(&mut self, key: &str, value: T, default: T) {
        if value != default {
            self.entry(key, value);
        }
    }

    pub fn changed_name<T: Named + Default>(&mut self, key: &str, value: T) {
        self.changed(key, name(value), name(T::default()));
    }

    /// A list on one line if it fits, otherwise an entry a line.
    pub fn column(&mut self, key: &str, entries: impl Iterator<Item = String>) {
        let entries: Vec<_> = entries.collect();
        if key.len() + entries.iter().map(|entry| entry.len() + 2).sum::<usize>() <= LINE_WIDTH {
            self.entry(key, list(entries));
        } else {
            self.entry(key, format_args!("[\n  {},\n]", entries.join(",\n  ")));
        }
    }

    pub fn texture(&mut self, texture: &Texture) {
        let layout = &texture.layout;
        self.entry("resource", name(layout.resource));
        if layout.resource.is_array() {
            self.entry("shape", name(layout.shape));
        }
        self.entry("format", name(layout.format));
        self.entry("channels", layout.channels);
        self.entry("extent", list(&layout.extent[..layout.shape.axes()]));
        self.changed("layers", layout.layers, 1);
        self.changed("levels", layout.levels, 1);
        self.changed("pitch", layout.pitch, 0);
        self.changed("offset", layout.offset, 0);
        self.changed("gather", layout.gather, false);
        self.changed("surface", layout.surface, false);
        self.changed("encodable", layout.encodable, false);
        self.placement(layout);
        if let Some(view) = texture.view {
            let format = view.format.map(|(format, channels)| {
                format!("format = {}, channels = {channels}, ", name(format))
            });
            let (format, levels, layers) = (
                format.unwrap_or(only_if(view.sends_none(), "format = \"none\", ")),
                list(view.levels),
                list(view.layers),
            );
            self.entry(
                "view",
                format_args!("{{ {format}levels = {levels}, layers = {layers} }}"),
            );
        }
        self.texels(&texture.texels, layout.format);
    }

    pub fn texels(&mut self, texels: &Texels, format: Format) {
        if let (Texels::Bytes(bytes), Some(files)) = (texels, &mut self.files)
            && let Some(file) = files.name_if_large(bytes)
        {
            return self.entry("file", quoted(&file));
        }
        match (texels, format.channel_bytes()) {
            (Texels::Generated { pattern, seed }, _) => {
                self.entry("pattern", name(*pattern));
                self.changed("seed", *seed, 0);
            }
            (Texels::Bytes(bytes), Some(width)) if bytes.len() <= MOST_VALUES * width => {
                self.column(
                    "values",
                    bytes
                        .chunks(width)
                        .map(|value| spell_channel(format, value)),
                );
            }
            (Texels::Bytes(bytes), _) if 2 * bytes.len() <= LINE_WIDTH => {
                self.entry("hex", quoted(&hex::encode(bytes)))
            }
            (Texels::Bytes(bytes), _) => {
                let lines: Vec<_> = bytes.chunks(LINE_WIDTH / 2).map(hex::encode).collect();
                self.entry("hex", format_args!("\"\"\"\n{}\n\"\"\"", lines.join("\n")));
            }
        }
    }

    pub fn sampler(&mut self, sampler: &Sampler) {
        for setting in sampler.unlike(Sampler::default()) {
            self.entry(setting.key(), spell_setting(setting));
        }
    }

    pub fn fetch(&mut self, fetch: &Fetch, shape: Shape) {
        let (instruction, count) = (fetch.instruction, shape.coordinates());
        let op = instruction.op;
        self.entry("op", name(op));
        self.entry("result", name(instruction.result));
        match op {
            Op::Query => self.entry("query", name(instruction.query)),
            Op::Gather => self.entry("component", instruction.component),
            Op::Tex | Op::Index | Op::Level | Op::Grad | Op::Load => {}
        }
        let offset = instruction.offset.map(|it| list(&it[..shape.axes()]));
        self.optional("offset", offset);
        match fetch.textures[..] {
            [only] => self.changed("texture", only, 0),
            _ => self.entry("texture", list(&fetch.textures)),
        }
        self.form(fetch, shape);
        let coordinates = |at: &[u32; 3]| match op.takes_integers() {
            true => list(at[..count].iter().map(|bits| bits.cast_signed())),
            false => list(at[..count].iter().map(|&bits| Float(bits))),
        };
        let points: &[Point] = match &fetch.points {
            Points::List(points) => {
                self.column("at", points.iter().map(|point| coordinates(&point.at)));
                points
            }
            Points::Sweep {
                first,
                step,
                count: counts,
            } => {
                let (from, step, counts) = (
                    coordinates(&first.at),
                    coordinates(step),
                    list(&counts[..count]),
                );
                self.entry(
                    "sweep",
                    format_args!("{{ from = {from}, step = {step}, count = {counts} }}"),
                );
                std::slice::from_ref(first)
            }
        };
        if shape.is_layered() {
            self.column("layer", points.iter().map(|point| point.layer.to_string()));
        }
        if op == Op::Level {
            self.column("lod", points.iter().map(|point| point.lod.to_string()));
        } else if op == Op::Grad {
            self.column("dx", points.iter().map(|point| list(&point.dx[..count])));
            self.column("dy", points.iter().map(|point| list(&point.dy[..count])));
        }
    }

    pub fn kernel(&mut self, kernel: &Kernel) {
        self.changed("taps", kernel.taps, 1);
        self.changed("trips", kernel.trips, 1);
        self.changed("rolled", kernel.rolled, false);
        self.changed_name("branch", kernel.branch);
        self.changed_name("helper", kernel.helper);
        self.changed_name("handles", kernel.handles);
        if let Some(arithmetic) = kernel.arithmetic {
            self.entry("precision", name(arithmetic.precision));
            self.changed_name("factor", arithmetic.factor);
            self.changed("accumulate", arithmetic.accumulate, false);
        }
        let (compile, usual) = (kernel.compile, Compile::default());
        if compile.target != usual.target {
            self.entry("target", format_args!("\"sm_{}\"", compile.target));
        }
        self.changed("optimization", compile.optimization, usual.optimization);
        self.optional("registers", compile.registers);
        self.changed_name("load", compile.load);
    }

    pub fn launch(&mut self, launch: &Launch) {
        self.changed("block", list(launch.block), list(Launch::default().block));
        self.optional("grid", launch.grid.map(list));
        self.changed_name("access", launch.access);
        self.changed("repeats", launch.repeats, 1);
        self.changed("graph", launch.graph, false);
    }
}
