//! Writes a case, leaving out what is at its default.

use crate::case::{
    Address, Binding, Case, Compile, Fetch, Float, Format, Kernel, Launch, Named, Op, Point,
    Points, Sampler, Setting, Shape, Step, Texels, Texture,
};
use half::f16;
use std::fmt::Display;

/// More channel values than this are written as hex.
const MOST_VALUES: usize = 64;
const LINE_WIDTH: usize = 96;

#[derive(Default)]
pub struct Out(pub String);

pub fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn name(value: impl Named) -> String {
    quoted(value.name())
}

fn list<T: Display>(entries: impl IntoIterator<Item = T>) -> String {
    let entries: Vec<_> = entries.into_iter().map(|entry| entry.to_string()).collect();
    format!("[{}]", entries.join(", "))
}

/// A setting's value as a case file has it.
pub fn spell_setting(setting: Setting) -> String {
    match setting {
        Setting::Address(modes) => {
            let named = modes
                .iter()
                .rposition(|&mode| mode != Address::Clamp)
                .unwrap_or(0);
            list(modes[..=named].iter().map(|&mode| name(mode)))
        }
        Setting::Filter(filter) | Setting::MipFilter(filter) => name(filter),
        Setting::Normalized(on)
        | Setting::ReadAsInteger(on)
        | Setting::Srgb(on)
        | Setting::Seamless(on)
        | Setting::DisableTrilinearOptimization(on) => on.to_string(),
        Setting::Border(color) => list(color),
        Setting::LodBias(bias) => bias.to_string(),
        Setting::LodClamp(range) => list(range),
        Setting::Anisotropy(ratio) => ratio.to_string(),
    }
}

fn spell_channel(format: Format, bytes: &[u8]) -> String {
    let bits = crate::case::little_endian(bytes);
    let unused = 32 - 8 * bytes.len();
    match format {
        Format::F32 => Float(bits).to_string(),
        Format::F16 => match f16::from_bits(bits as u16) {
            half if half.is_finite() => Float::new(half.to_f32()).to_string(),
            _ => format!("\"{bits:#06x}\""),
        },
        _ if format.is_signed_integer() => ((bits << unused).cast_signed() >> unused).to_string(),
        _ => bits.to_string(),
    }
}

impl Out {
    pub fn header(&mut self, table: &str, repeated: bool) {
        self.0 += &if repeated {
            format!("\n[[{table}]]\n")
        } else {
            format!("\n[{table}]\n")
        };
    }

    pub fn entry(&mut self, key: &str, value: impl Display) {
        self.0 += &format!("{key} = {value}\n");
    }

    pub fn changed<T: Display + PartialEq>(&mut self, key: &str, value: T, default: T) {
        if value != default {
            self.entry(key, value);
        }
    }

    fn changed_name<T: Named + Default>(&mut self, key: &str, value: T) {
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

    /// `prefix` goes before each table's name.
    pub fn case(&mut self, case: &Case, prefix: &str) {
        case.title
            .iter()
            .for_each(|title| self.entry("title", quoted(title)));
        self.changed("batched", case.batched, false);
        let several = case.textures.len() > 1;
        for (index, texture) in case.textures.iter().enumerate() {
            self.header(&format!("{prefix}texture"), several);
            self.texture(texture);
            let binding = if index == 0 {
                case.binding
            } else {
                Binding::Both
            };
            if several || texture.sampler != Sampler::default() || binding != Binding::Both {
                self.header(&format!("{prefix}sampler"), several);
                self.changed_name("binding", binding);
                self.sampler(&texture.sampler);
            }
        }
        for fetch in &case.fetches {
            self.header(&format!("{prefix}fetch"), case.fetches.len() > 1);
            self.fetch(fetch, case.shape_of(fetch));
        }
        if case.kernel != Kernel::default() {
            self.header(&format!("{prefix}kernel"), false);
            self.kernel(&case.kernel);
        }
        if case.launch != Launch::default() {
            self.header(&format!("{prefix}launch"), false);
            self.launch(&case.launch);
        }
        if case.steps != [Step::Fetch] {
            for step in &case.steps {
                self.header(&format!("{prefix}step"), true);
                self.step(step, case);
            }
        }
        for earlier in &case.earlier {
            self.header("earlier", true);
            self.case(earlier, "earlier.");
        }
    }

    fn texture(
        &mut self,
        Texture {
            layout,
            texels,
            view,
            ..
        }: &Texture,
    ) {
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
        if let Some(view) = view {
            let format = view.format.map(|(format, channels)| {
                format!("format = {}, channels = {channels}, ", name(format))
            });
            let (format, levels, layers) = (
                format.unwrap_or_default(),
                list(view.levels),
                list(view.layers),
            );
            self.entry(
                "view",
                format_args!("{{ {format}levels = {levels}, layers = {layers} }}"),
            );
        }
        self.texels(texels, layout.format);
    }

    fn texels(&mut self, texels: &Texels, format: Format) {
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

    fn sampler(&mut self, sampler: &Sampler) {
        for (setting, default) in sampler
            .settings()
            .into_iter()
            .zip(Sampler::default().settings())
        {
            if setting != default {
                self.entry(setting.key(), spell_setting(setting));
            }
        }
    }

    fn fetch(&mut self, fetch: &Fetch, shape: Shape) {
        let (instruction, count) = (fetch.instruction, shape.coordinates());
        let op = instruction.op;
        self.entry("op", name(op));
        self.entry("result", name(instruction.result));
        match op {
            Op::Query => self.entry("query", name(instruction.query)),
            Op::Gather => self.entry("component", instruction.component),
            _ => {}
        }
        instruction
            .offset
            .iter()
            .for_each(|offset| self.entry("offset", list(&offset[..shape.axes()])));
        match fetch.textures[..] {
            [only] => self.changed("texture", only, 0),
            _ => self.entry("texture", list(&fetch.textures)),
        }
        self.changed("used", fetch.used, 4);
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

    fn kernel(&mut self, kernel: &Kernel) {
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
        let (
            Compile {
                target,
                optimization,
                registers,
            },
            usual,
        ) = (kernel.compile, Compile::default());
        if target != usual.target {
            self.entry("target", format_args!("\"sm_{target}\""));
        }
        self.changed("optimization", optimization, usual.optimization);
        registers
            .iter()
            .for_each(|cap| self.entry("registers", cap));
    }

    fn launch(&mut self, launch: &Launch) {
        self.changed("block", list(launch.block), list(Launch::default().block));
        launch
            .grid
            .iter()
            .for_each(|grid| self.entry("grid", list(grid)));
        self.changed_name("access", launch.access);
        self.changed("repeats", launch.repeats, 1);
    }

    fn step(&mut self, step: &Step, case: &Case) {
        self.entry("do", quoted(step.name()));
        self.changed("texture", step.texture().unwrap_or(0), 0);
        match *step {
            Step::Write {
                texture,
                via,
                region,
                ref texels,
            } => {
                self.changed_name("via", via);
                if let Some(region) = region {
                    self.changed("level", region.level, 0);
                    self.entry("origin", list(region.origin));
                    self.entry("size", list(region.size));
                }
                self.texels(texels, case.textures[texture].layout.format);
            }
            Step::Set { setting, .. } => self.entry(setting.key(), spell_setting(setting)),
            Step::Rebind { to, .. } => self.entry("to", to),
            Step::Recreate { times, .. } => self.changed("times", times, 1),
            Step::Hold { count, .. } => self.entry("count", count),
            Step::Fetch | Step::SwitchStream | Step::Describe { .. } => {}
        }
    }
}
