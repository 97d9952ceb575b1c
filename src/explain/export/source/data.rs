//! A buffer's contents as code: literals where they are few, the code that makes them where there
//! is a pattern, and otherwise a file beside the program.

use super::{
    line::{Form, LENGTH, Line},
    listing::Listing,
    patterns::{pattern_body, ramp},
    text::{self, list},
};
use crate::{
    case::{
        Case, Fetch, Float, Format, Layout, Op, Pattern, Points, Region, Texels, little_endian,
    },
    device::{
        kernel::record,
        lower::{Contents, Word},
    },
    explain::{
        diagnose::spell,
        export::{element::Element, script::HostData},
    },
};
use std::sync::Arc;

/// Generated texels and swept points are written out up to these sizes.
const LITERAL_BYTES: usize = 256;
const LITERAL_POINTS: usize = 16;
/// Larger buffers come from the heap.
const STACK_BYTES: usize = 1024;
const STATIC_BYTES: usize = 1 << 20;
/// A report lists this many of a buffer's values.
const VALUES_NOTED: usize = 16;

/// A buffer that is being printed.
struct Target<'a> {
    data: &'a HostData,
    name: String,
    element: Element,
}

impl Listing<'_> {
    pub fn declare(
        &mut self,
        template: String,
        name: &str,
        values: impl IntoIterator<Item = String>,
    ) {
        self.lines
            .push(Line::of(Form::Declaration(template, name.into()), values));
    }

    pub fn fill(&mut self, data: &HostData) {
        let (buffer, cases) = (&data.buffer, &self.script.cases);
        let element = match &buffer.contents {
            Contents::Texels(layout, ..)
            | Contents::Image(layout, _)
            | Contents::Ends(layout, _) => {
                let format = self.counted_format(data).unwrap_or(layout.format);
                let whole =
                    Some(Element::of(format)).filter(|it| buffer.bytes.is_multiple_of(it.bytes()));
                whole.unwrap_or(Element::Unsigned(1))
            }
            Contents::Unwritten => data.element,
            Contents::Points(..) | Contents::Words(..) => Element::U32,
        };
        let target = &Target {
            data,
            name: self.name(buffer.slot),
            element,
        };
        let (name, is_large) = (&target.name, buffer.bytes > LITERAL_BYTES);
        match buffer.contents {
            Contents::Texels(ref layout, region, Texels::Generated { pattern, seed })
                if is_large =>
            {
                self.reserve(target);
                self.generate(
                    target,
                    layout,
                    layout.regions(region).collect(),
                    pattern,
                    seed,
                );
            }
            Contents::Ends(ref layout, Texels::Generated { pattern, seed }) if is_large => {
                self.reserve(target);
                self.generate(target, layout, layout.ends(), pattern, seed);
            }
            Contents::Image(ref layout, ref texels) if is_large => {
                self.image(target, layout, texels)
            }
            Contents::Texels(_, _, Texels::Bytes(ref bytes)) => self.bytes(target, bytes),
            Contents::Points(case, fetch) => self.points(target, &cases[case], fetch),
            Contents::Texels(..) | Contents::Image(..) | Contents::Ends(..) => {
                let mut bytes = vec![0; buffer.bytes];
                buffer.fill(cases, &mut bytes);
                self.bytes(target, &bytes.into());
            }
            Contents::Unwritten => {
                self.reserve(target);
                match (data.marked, data.pinned) {
                    (true, _) => self.put(format!("mark({name}, $);"), [buffer.bytes.to_string()]),
                    (false, Some(_)) => {
                        self.put(format!("memset({name}, 0, $);"), [buffer.bytes.to_string()])
                    }
                    (false, None) => {}
                }
            }
            Contents::Words(ref words, copies) => self.words(target, words, copies),
        }
    }

    /// The memory on the other side of a copy is bytes to the case, but may hold counted texels.
    fn counted_format(&self, data: &HostData) -> Option<Format> {
        let statement = self.current?;
        let case = &self.script.cases[statement.case];
        let step = case.steps.get(statement.section.step()?)?;
        let is_peer = self.script.variable(data.buffer.slot).1.name == "peer_texels";
        let is_spelled = matches!(
            data.buffer.contents,
            Contents::Texels(_, _, Texels::Bytes(_))
        );
        Some(case.textures[step.texture()?].layout.format).filter(|_| is_peer && is_spelled)
    }

    /// Declares room for the buffer, which holds zeros unless it is pinned.
    fn reserve(
        &mut self,
        Target {
            data,
            name,
            element,
        }: &Target,
    ) {
        let (c_type, bytes) = (element.c_type(), data.buffer.bytes);
        let template = match data.pinned {
            Some(pinned) => {
                let start = format!("(char *){} + $", self.slot(pinned));
                let text = format!("{c_type} *{name} = ({c_type} *)({start});");
                return self.declare(text, name, [data.buffer.at.to_string()]);
            }
            None if data.buffer.is_written() && bytes <= STACK_BYTES => {
                format!("{c_type} {name}[$] = {{0}};")
            }
            None if bytes <= STATIC_BYTES && self.script.cases.len() == 1 => {
                format!("static {c_type} {name}[$];")
            }
            None => {
                self.on_heap.push(name.clone());
                let text = format!("{c_type} *{name} = ({c_type} *)allocate($);");
                return self.declare(text, name, [bytes.to_string()]);
            }
        };
        let length = (LENGTH.into(), (bytes / element.bytes()).to_string());
        self.lines.push(Line::new(
            Form::Declaration(template, name.clone()),
            [length],
        ));
    }

    /// Declares an array, and copies it to the buffer unless it can be the buffer.
    fn listed(&mut self, target: &Target, c_type: &str, values: Vec<String>, bytes: usize) {
        let is_buffer = target.data.pinned.is_none() && bytes == target.data.buffer.bytes;
        let name = if is_buffer {
            target.name.clone()
        } else {
            self.fresh("values")
        };
        let form = Form::List(format!("{c_type} {name}[]"), name.clone());
        self.lines.push(Line::of(form, values));
        if !is_buffer {
            self.reserve(target);
            self.put(
                format!("memcpy({}, {name}, $);", target.name),
                [bytes.to_string()],
            );
        }
    }

    /// Puts these bytes at the start of the buffer.
    fn bytes(&mut self, target: &Target, bytes: &Arc<[u8]>) {
        let name = &target.name;
        if let Some(file) = self.shared.files.name_if_large(bytes) {
            self.reserve(target);
            self.put(
                format!("read_file($, {name}, $);"),
                [text::string(&file), bytes.len().to_string()],
            );
            return self.note(format!("{name} holds the contents of {file}"));
        }
        let all = || bytes.chunks(target.element.bytes()).map(little_endian);
        let is_plain = |bits: u32| f32::from_bits(bits).is_finite();
        let element = match target.element {
            Element::Float if !all().all(is_plain) => Element::U32,
            own => own,
        };
        let literal = |bits: u32| match element {
            Element::Float => text::float(Float(bits)),
            Element::Signed(_) => text::signed(element.value(bits) as i32 as u32),
            Element::Unsigned(_) => text::word(bits),
        };
        self.listed(
            target,
            &element.c_type(),
            all().map(literal).collect(),
            bytes.len(),
        );
        let more = (all().count() > VALUES_NOTED).then(|| "and so on".into());
        let values = all().take(VALUES_NOTED).map(|it| target.element.spell(it));
        self.note(format!(
            "{name} holds the {} values {}",
            target.element.c_type(),
            list(values.chain(more))
        ));
    }

    fn image(&mut self, target: &Target, layout: &Layout, texels: &Texels) {
        match *texels {
            Texels::Generated { pattern, seed } => {
                self.reserve(target);
                self.generate(target, layout, layout.all_levels().collect(), pattern, seed);
            }
            Texels::Bytes(ref bytes) => self.bytes(target, bytes),
        }
        let sizes = [
            layout.row_bytes(),
            layout.extent[1] as usize,
            layout.offset as usize,
            layout.row_stride(),
        ];
        self.put(
            format!("spread({}, $, $, $, $);", target.name),
            sizes.map(|it| it.to_string()),
        );
    }

    fn generate(
        &mut self,
        target: &Target,
        layout: &Layout,
        regions: Vec<Region>,
        pattern: Pattern,
        seed: u32,
    ) {
        let (name, format) = (&target.name, layout.format);
        let width = format.channel_bytes().unwrap_or(4);
        let channels = layout.element_bytes() / width;
        let is_whole_numbers = format.channel_bytes().is_some()
            && format != Format::F16
            && width == target.element.bytes();
        match (pattern, &regions[..]) {
            (Pattern::Ramp, [region]) if is_whole_numbers => {
                let (count, value) = (region.elements() * channels, ramp(region, channels, seed));
                let text = format!("for (long i = 0; i < $; i++) {name}[i] = $;");
                self.put(text, [count.to_string(), value.clone()]);
                return self.note(format!("{name}[i] is {value}"));
            }
            (Pattern::Zero, _) => {
                let is_fresh = target.data.pinned.is_none()
                    && matches!(target.data.buffer.contents, Contents::Texels(..));
                if !is_fresh {
                    self.put(
                        format!("memset({name}, 0, $);"),
                        [target.data.buffer.bytes.to_string()],
                    );
                }
                if let Some(declaration) = self.lines.last_mut().filter(|_| is_fresh) {
                    declaration.stays_zero = true;
                }
                return self.note(format!("{name} holds zeros"));
            }
            _ => {}
        }
        let function = format!("{pattern}_{format}").replace('-', "_");
        self.shared
            .patterns
            .insert(function.clone(), pattern_body(pattern, format));
        let mut start = 0;
        for region in regions {
            let shape = [start, channels, width, region.level as usize].map(|it| it.to_string());
            let [at, channels, width, level] = shape;
            let sizes = region
                .origin
                .into_iter()
                .chain(region.size)
                .map(|it| it.to_string());
            let values = [
                at,
                function.clone(),
                format!("{seed}u"),
                channels,
                width,
                level,
            ];
            let text = format!("generate((char *){name} + $, $, $, $, $, $, $, $, $, $, $, $);");
            self.put(text, values.into_iter().chain(sizes));
            start += layout.region_bytes(&region);
        }
        self.note(format!("{name} holds values that the program generates"));
    }

    fn words(&mut self, target: &Target, words: &[Word], copies: u32) {
        let spell = |word: &Word| match *word {
            Word::Number(number) => text::signed(number),
            Word::Halves(value) => format!("HALVES({})", self.value(value)),
            Word::Quotient(value, divisor) => format!("{} / {divisor}", self.value(value)),
        };
        let (values, name): (Vec<_>, _) = (words.iter().map(spell).collect(), &target.name);
        let bytes = target.data.buffer.bytes;
        if name.starts_with("record") {
            self.put("/* Output, threads, 3 strides; each fetch's points, count, bind and texel offsets; handles. */", []);
        }
        if copies == 1 {
            self.listed(target, "uint32_t", values, bytes);
        } else {
            let (each, places) = (bytes / copies as usize, list(vec!["$"; values.len()]));
            self.reserve(target);
            self.put("for (size_t i = 0; i < $; i++) {", [copies.to_string()]);
            self.put(
                format!("memcpy((char *){name} + {each} * i, (uint32_t[]){{{places}}}, {each});"),
                values,
            );
            self.put("}", []);
        }
        // A launch that cases share skips a record of zeros.
        if target.data.pinned.is_some()
            && let Some(flag) = self.guard()
        {
            self.put(format!("if ({flag}) memset({name}, 0, {bytes});"), []);
        }
    }

    fn points(&mut self, target: &Target, case: &Case, index: usize) {
        let fetch = &case.fetches[index];
        let (op, layout) = (
            fetch.instruction.op,
            &case.textures[fetch.textures[0]].layout,
        );
        let first_point = spell::point(&fetch.instruction, layout.shape, &fetch.point(0));
        let note = format!(
            "{} holds {}, from {first_point} on",
            target.name,
            spell::count(fetch.point_count(), "point")
        );
        let (&Points::Sweep { first, step, count }, true) =
            (&fetch.points, fetch.point_count() > LITERAL_POINTS)
        else {
            self.bytes(
                target,
                &bytemuck::cast_slice(&record::points(case, fetch)).into(),
            );
            return self.note(note);
        };
        let alone = Fetch {
            points: Points::List(vec![first]),
            ..fetch.clone()
        };
        let mut start = record::points(case, &alone);
        start[0] = first.at[0];
        let (x_scale, y_scale) = if op == Op::Load {
            (layout.element_bytes(), layout.pitch)
        } else {
            (1, 0)
        };
        let (start, step, count) = (
            list(start.into_iter().map(text::word)),
            list(step.map(text::word)),
            list(count),
        );
        let grid = format!(
            "(struct sweep){{.first = {{{start}}}, .words = {}, .step = {{{step}}}, \
            .count = {{{count}}}, .is_integer = {}, .x_scale = {x_scale}, .y_scale = {y_scale}}}",
            record::point_words(op),
            u8::from(op.takes_integers())
        );
        self.reserve(target);
        self.put(format!("sweep({}, $);", target.name), [grid]);
        self.note(note);
    }
}
