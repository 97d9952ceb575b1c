//! Surface objects and references, and the instructions that use them, as measured on Hopper. It
//! shares no arithmetic with the model, so that each tests the other.

use super::{
    CuResult,
    context::Context,
    objects::Level,
    pointer::{In, Out},
    ptx::SurfaceSite,
    require,
};
use crate::model::deviation::Deviation;
use crate::{
    case::{
        Boundary, Data, Layout, Reduction, Shape, Storage, SurfaceInstruction, SurfaceOp,
        SurfaceQuery, Values,
    },
    device::cuda::{abi::*, code, encode},
};
use half::f16;

impl Context {
    pub fn create_surface(&mut self, object: Out<u64>, resource: In<ResourceDesc>) -> CuResult {
        let resource = resource.read()?;
        require(resource.kind == RESOURCE_ARRAY && resource.flags == 0)?;
        require(self.level_layout(resource.handle)?.surface)?;
        object.write(self.surfaces.add(resource.handle))
    }

    pub fn destroy_surface(&mut self, object: u64) -> CuResult {
        self.surfaces.remove(object).map(drop)
    }

    pub fn surface_resource(&self, resource: Out<ResourceDesc>, object: u64) -> CuResult {
        resource.write(ResourceDesc {
            kind: RESOURCE_ARRAY,
            handle: *self.surfaces.get(object)?,
            ..Default::default()
        })
    }

    pub fn get_surface_reference(
        &self,
        reference: Out<u64>,
        module: u64,
        name: In<std::ffi::c_char>,
    ) -> CuResult {
        let (program, name) = (&self.modules.get(module)?.compiled.program, name.text()?);
        let found = program.surface_references.iter().find(|(it, _)| it == name);
        reference.write(program.registers[found.ok_or(code::NOT_FOUND)?.1 as usize])
    }

    pub fn bind_surface(&mut self, reference: u64, array: u64, flags: u32) -> CuResult {
        require(flags == 0 && self.level_layout(array)?.surface)?;
        self.surface_references
            .get_mut(reference)
            .map(|bound| *bound = array)
    }

    pub fn surface_array(&self, array: Out<u64>, reference: u64) -> CuResult {
        array.write(*self.surface_references.get(reference)?)
    }

    /// Fails for whatever would fault a GPU.
    pub fn access_surface(&mut self, site: &SurfaceSite, registers: &mut [u64]) -> CuResult {
        let handle = registers[site.handle as usize];
        let array = self
            .surfaces
            .get(handle)
            .or(self.surface_references.get(handle));
        let Level { array, number } = *array
            .and_then(|&it| self.levels.get(it))
            .or(Err(code::ILLEGAL_ADDRESS))?;
        let array = self.arrays.get_mut(array)?;
        require(array.has_memory(&array.layout.level(number))).or(Err(code::ILLEGAL_ADDRESS))?;
        let (layout, instruction) = (
            array.layout,
            self.faults.surface_instruction(site.instruction),
        );
        if instruction.op == SurfaceOp::Query {
            registers[site.values[0] as usize] = query(
                instruction.query,
                &layout,
                self.faults.queried_level(number),
            )
            .into();
            return Ok(());
        }
        require(site.shape == layout.shape.of_surface()).or(Err(code::ILLEGAL_INSTRUCTION))?;
        let (count, each) = instruction.data.elements();
        let mut values = site.values.map(|register| registers[register as usize]);
        let at = site.at.map(|register| registers[register as usize] as i32);
        let at = self.faults.surface_place(instruction, &layout, number, at);
        // A layer is unsigned, and NVIDIA's driver keeps only 16 of its bits.
        let layer_mask = match self.pose.has(Deviation::SurfaceLayerWraps) {
            true => 0xffff,
            false => 0xffff_ffff,
        };
        let Some(place) = locate(instruction, &layout, number, at, layer_mask)? else {
            if instruction.op == SurfaceOp::Load {
                site.values[..count]
                    .iter()
                    .for_each(|&register| registers[register as usize] = 0);
            }
            return Ok(());
        };
        let old = array.texels[place.clone()].chunks(each);
        let old: Vec<_> = old
            .map(|bytes| {
                bytes
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
            })
            .collect();
        let packed = |values: &[u64]| {
            values.iter().rfold(0, |bits, &value| {
                bits << (8 * each) | u128::from(value << (64 - 8 * each) >> (64 - 8 * each))
            })
        };
        let new = match instruction.op {
            SurfaceOp::Load | SurfaceOp::Query => {
                site.values
                    .iter()
                    .zip(old)
                    .for_each(|(&register, value)| registers[register as usize] = value);
                return Ok(());
            }
            SurfaceOp::Store => packed(&values[..count]),
            SurfaceOp::FormattedStore => {
                self.faults.formatted_values(&mut values, &layout);
                convert(&layout, values.map(|value| value as u32))
            }
            SurfaceOp::Reduce | SurfaceOp::ReduceSample => {
                reduce(instruction, &layout, old[0], values[0]).into()
            }
        };
        array.write(place.start, &new.to_le_bytes()[..place.len()]);
        array.copied_last = false;
        Ok(())
    }
}

/// The bytes of the array that an access reaches, unless it is dropped.
fn locate(
    instruction: SurfaceInstruction,
    layout: &Layout,
    level: u32,
    at: [i32; 3],
    layer_mask: i64,
) -> CuResult<Option<std::ops::Range<usize>>> {
    let [mut x, y, mut z] = at.map(i64::from);
    let mut bytes = layout.element_bytes() as i64;
    if !instruction.op.counts_texels() {
        bytes = instruction.data.bytes() as i64;
        require(x % bytes == 0).or(Err(code::MISALIGNED_ADDRESS))?;
        x /= bytes;
    }
    if layout.shape.of_surface().is_layered() {
        z &= layer_mask;
    }
    let [width, rows, slices] = layout.level(level).size.map(i64::from);
    let row = width * layout.element_bytes() as i64;
    let (at, ends) = ([x, y, z], [row / bytes, rows, slices]);
    let [x, y, z] = match instruction.boundary {
        _ if (0..3).all(|axis| (0..ends[axis]).contains(&at[axis])) => at,
        Boundary::Zero => return Ok(None),
        Boundary::Clamp if row % bytes == 0 => {
            [0, 1, 2].map(|axis| at[axis].clamp(0, ends[axis] - 1))
        }
        Boundary::Clamp => return Err(code::MISALIGNED_ADDRESS),
        Boundary::Trap => return Err(code::ILLEGAL_ADDRESS),
    };
    let start = layout.level_start(level) + ((z * rows + y) * row + x * bytes) as usize;
    Ok(Some(start..start + bytes as usize))
}

/// NVIDIA's driver refuses a module with any query but the first three.
fn query(query: SurfaceQuery, layout: &Layout, level: u32) -> u32 {
    let ([width, rows, slices], shape) = (layout.level(level).size, layout.shape.of_surface());
    match query {
        SurfaceQuery::Width => width,
        SurfaceQuery::Height if shape == Shape::D1Layered => slices,
        SurfaceQuery::Height => rows * u32::from(shape != Shape::D1),
        SurfaceQuery::Depth => slices * u32::from(matches!(shape, Shape::D3 | Shape::D2Layered)),
        SurfaceQuery::ArraySize => slices * u32::from(shape.is_layered()),
        SurfaceQuery::MemoryLayout => 0,
        SurfaceQuery::ChannelDataType => encode::format(layout.format, layout.channels),
        SurfaceQuery::ChannelOrder => layout.channels,
    }
}

fn reduce(instruction: SurfaceInstruction, layout: &Layout, old: u64, value: u64) -> u64 {
    let signed = match instruction.data {
        Data::B32 | Data::B64 => layout.format.is_signed_integer(),
        data => matches!(data, Data::S32 | Data::S64),
    };
    let rank = |bits: &u64| bits ^ u64::from(signed) << (8 * instruction.data.bytes() - 1);
    match instruction.reduction {
        Reduction::Add => old.wrapping_add(value),
        Reduction::Min => std::cmp::min_by_key(old, value, rank),
        Reduction::Max => std::cmp::max_by_key(old, value, rank),
        Reduction::And => old & value,
        Reduction::Or => old | value,
    }
}

/// Integers saturate, halves round toward zero, and normalized values round their ties toward zero.
fn convert(layout: &Layout, values: [u32; 4]) -> u128 {
    let (storage, kind) = layout.format.facts();
    let widths = layout
        .format
        .channel_bytes()
        .map_or([10, 10, 10, 2], |bytes| [8 * bytes; 4]);
    let channels = values
        .into_iter()
        .zip(widths)
        .take(layout.channels as usize);
    channels.rfold(0, |texel, (word, width)| {
        let (float, most) = (
            f32::from_bits(word),
            (1i64 << (width - usize::from(kind == Values::Signed))) - 1,
        );
        let number = match (storage, kind) {
            (Storage::Plain(2), Values::Float) => {
                let nearest = f16::from_f32(float);
                i64::from(nearest.to_bits()) - i64::from(nearest.to_f32().abs() > float.abs())
            }
            (Storage::Plain(_), Values::Signed) => {
                i64::from(word.cast_signed()).clamp(-most - 1, most)
            }
            (Storage::Plain(_), _) => i64::from(word).min(most),
            (Storage::Normalized(_) | Storage::Packed | Storage::Blocks(..), _) => {
                let scaled =
                    f64::from(float.clamp(-f32::from(kind == Values::Signed), 1.0)) * most as f64;
                (scaled.abs() - 0.5).ceil().copysign(scaled) as i64
            }
        };
        texel << width | (number as u128 & ((1 << width) - 1))
    })
}
