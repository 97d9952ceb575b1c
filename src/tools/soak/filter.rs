//! Filtered fetches that every multiprocessor repeats.
#![allow(unsafe_code)]

use super::{
    Checked, Origin, WrongFetch,
    kernels::{FILTER_POINTS, Kernel, Variant},
    rig::{Loaded, Rig},
    tally::words_of,
};
use crate::{
    case::{
        Address, Binding, Filter, Float, Format, Instruction, Layout, Pattern, Point, Resource,
        Sampler, Shape, Source, Texture, padded,
    },
    device::driver::{Called, Device, DeviceMemory},
    model::hopper::Unit,
    random::Random,
};
use std::sync::Arc;

/// Blocks whose majority gives the answers when no model can.
const VOTERS: usize = 7;
const TABLE_BYTES: usize = 16 * FILTER_POINTS as usize;

/// Between them they use the float, half and fixed-point filters, and every address mode.
pub const KINDS: [(Resource, Shape, Format, u32, Address); 4] = [
    (Resource::Array, Shape::D2, Format::F32, 4, Address::Clamp),
    (Resource::Array, Shape::D2, Format::U8, 4, Address::Wrap),
    (Resource::Array, Shape::D3, Format::F16, 2, Address::Mirror),
    (
        Resource::Pitch2d,
        Shape::D2,
        Format::S16,
        1,
        Address::Border,
    ),
];

/// A small texture with a table of fetches and their answers.
pub struct Table {
    origin: Arc<Origin>,
    pub texture: Loaded,
    points: DeviceMemory,
    answers: Vec<[u32; 4]>,
    answers_on_device: DeviceMemory,
}

fn texture(kind: usize, random: &mut Random) -> Texture {
    let (resource, shape, format, channels, address) = KINDS[kind];
    let extent = if shape == Shape::D3 {
        [13, 11, 7]
    } else {
        [31, 29, 1]
    };
    let mut layout = Layout::array(shape, format, channels, extent);
    if resource == Resource::Pitch2d {
        (layout.resource, layout.pitch) = (resource, 512);
    }
    let sampler = Sampler {
        address: [address; 3],
        filter: Filter::Linear,
        normalized: true,
        border: [Float::new(0.5); 4],
        ..Sampler::default()
    };
    let texels = Pattern::Ordinary.texels(random.bits() as u32);
    Texture::new(layout, texels, sampler)
}

fn upload(device: &Device, rows: impl Iterator<Item = [u32; 4]>) -> Called<DeviceMemory> {
    let bytes: Vec<_> = rows.flatten().flat_map(u32::to_le_bytes).collect();
    let memory = device.allocate(bytes.len())?;
    memory.upload(0, &bytes).map(|()| memory)
}

fn variant(origin: &Origin, checked: bool) -> Variant {
    Variant {
        shape: origin.texture.layout.shape,
        by_reference: origin.binding == Binding::Reference,
        checked,
    }
}

impl Table {
    /// With `exact` the Hopper model gives the answers, and otherwise the device votes on them.
    pub fn new(
        rig: &mut Rig,
        kind: usize,
        binding: Binding,
        exact: bool,
        random: &mut Random,
    ) -> Called<Self> {
        let described = texture(kind, random);
        let (device, layout, sampler) = (rig.device, described.layout, described.sampler);
        let texels = described.texels.bytes(&layout, None);
        let texture = Loaded::new(device, layout, sampler)?;
        texture.write(device, &layout.level(0), &texels)?;
        let mut coordinate = |axis: usize| {
            if axis < layout.shape.axes() {
                random.unit() as f32 * 1.25 - 0.125
            } else {
                0.0
            }
        };
        let points = (0..FILTER_POINTS).map(|_| Point::at_floats([0, 1, 2].map(&mut coordinate)));
        let origin = Origin {
            texture: described,
            binding,
            walk: None,
            tiles: 1,
            points: points.collect(),
            voted: !exact,
        };
        let rows = origin.points.iter().map(|point| padded(&point.at));
        let points = upload(device, rows)?;
        let answers = if exact {
            let source = Source::new(layout, sampler, &texels);
            let unit = Unit::new(source, Instruction::default());
            origin.points.iter().map(|it| unit.fetch(it)).collect()
        } else {
            vote(rig, &texture, variant(&origin, false), &points)?
        };
        Ok(Self {
            answers_on_device: upload(device, answers.iter().copied())?,
            origin: Arc::new(origin),
            texture,
            points,
            answers,
        })
    }

    pub fn repeat(&self, rig: &mut Rig, trips: u32, checked: bool) -> Called<Checked> {
        let kernel = Kernel::Filter(variant(&self.origin, checked));
        let (points, answers) = (self.points.raw(), self.answers_on_device.raw());
        let parameters = [trips.into(), points, answers];
        // SAFETY: the kernel reads the two tables, which have a row for each of its points.
        unsafe { rig.fetch(kernel, rig.blocks(), &self.texture, &parameters)? };
        Checked::new(rig.drain()?, |record| {
            let expected = self.answers.get(record.position[0] as usize);
            Ok(expected.map(|&expected| WrongFetch {
                origin: self.origin.clone(),
                tile: 0,
                position: [record.position[0], 0],
                expected,
                got: record.first,
                second_read: record.second,
                plain_load: None,
                multiprocessor: record.multiprocessor,
                lane: record.lane,
                pass: 0,
            }))
        })
    }
}

/// The answers that most of a few blocks give, so that one faulty multiprocessor is outvoted.
fn vote(
    rig: &mut Rig,
    texture: &Loaded,
    variant: Variant,
    points: &DeviceMemory,
) -> Called<Vec<[u32; 4]>> {
    let mut bytes = vec![0; VOTERS * TABLE_BYTES];
    let ballots = rig.device.allocate(bytes.len())?;
    let (kernel, parameters) = (Kernel::Answers(variant), [1, points.raw(), ballots.raw()]);
    // SAFETY: each block reads the points, and writes one table of the ballots.
    unsafe { rig.fetch(kernel, VOTERS as u32, texture, &parameters)? };
    rig.drain()?;
    ballots.download(0, &mut bytes)?;
    let answers = (0..TABLE_BYTES).step_by(16).map(|at| {
        let votes: [[u32; 4]; VOTERS] =
            std::array::from_fn(|voter| words_of(&bytes[voter * TABLE_BYTES + at..]));
        let support = |vote: &[u32; 4]| votes.iter().filter(|other| *other == vote).count();
        votes.into_iter().max_by_key(support).unwrap_or_default()
    });
    Ok(answers.collect())
}
