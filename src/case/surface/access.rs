//! A surface instruction with its operands: where each access lands, and which are safe to run.

use super::{Boundary, SurfaceInstruction, SurfaceOp};
use crate::case::{
    DUMP_WIDTH, Layout, ResultType, Storage, Values,
    check::{Checked, ensure, within},
};
use crate::text::{count, tuple};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One block of threads runs them.
pub const MAX_ACCESSES: usize = 256;
/// A level that is written is read back whole.
pub const MAX_WRITTEN_LEVEL_BYTES: usize = 16 << 20;

/// The operands of one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SurfaceAccess {
    /// x, y, and z or the bits of the unsigned layer. An axis that the shape lacks is 0.
    pub at: [i32; 3],
    /// What it writes, packed and little-endian. The rest is 0.
    pub value: [u8; 16],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Surface {
    pub level: u32,
    pub instruction: SurfaceInstruction,
    pub accesses: Vec<SurfaceAccess>,
    /// The fourth element of a vector of three coordinates, which must have no effect.
    pub ignored: i32,
}

/// Where an access lands, in bytes from the start of its level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landing {
    Inside(usize),
    Clamped(usize),
    /// It starts inside a row and runs past the end, so that only `bytes` are inside.
    Straddling {
        start: usize,
        bytes: usize,
    },
    Dropped,
}

impl Landing {
    pub fn start(self) -> Option<usize> {
        match self {
            Self::Inside(start) | Self::Clamped(start) | Self::Straddling { start, .. } => {
                Some(start)
            }
            Self::Dropped => None,
        }
    }
}

impl Surface {
    /// Which of an access's three coordinates a layout has.
    pub fn axes(layout: &Layout) -> [bool; 3] {
        let shape = layout.shape.of_surface();
        [
            true,
            shape.axes() > 1,
            shape.axes() > 2 || shape.is_layered(),
        ]
    }

    /// Bytes of the surface that one access covers.
    pub fn access_bytes(&self, layout: &Layout) -> usize {
        match self.instruction.op.counts_texels() {
            true => layout.element_bytes(),
            false => self.instruction.data.bytes(),
        }
    }

    /// How far x moves from one access to the next.
    pub fn x_unit(&self) -> i32 {
        match self.instruction.op.counts_texels() {
            true => 1,
            false => self.instruction.data.bytes() as i32,
        }
    }

    /// Bytes a row, rows and slices.
    fn size(&self, layout: &Layout) -> [i64; 3] {
        let [width, rows, slices] = layout.level(self.level).size.map(i64::from);
        [width * layout.element_bytes() as i64, rows, slices]
    }

    /// How many whole accesses fit along each axis.
    pub fn places(&self, layout: &Layout) -> [u32; 3] {
        let [row, rows, slices] = self.size(layout);
        [row / self.access_bytes(layout) as i64, rows, slices].map(|count| count as u32)
    }

    /// The rules SUR-1 to SUR-3.
    pub fn landing(&self, layout: &Layout, access: &SurfaceAccess) -> Landing {
        let (bytes, [row, rows, slices]) = (self.access_bytes(layout) as i64, self.size(layout));
        let [x, y, z] = access.at.map(i64::from);
        let z = if layout.shape.of_surface().is_layered() {
            access.at[2].cast_unsigned().into()
        } else {
            z
        };
        let at = [x * bytes / i64::from(self.x_unit()), y, z];
        let nearest = [
            at[0].min(row - bytes).max(0),
            y.clamp(0, rows - 1),
            z.clamp(0, slices - 1),
        ];
        let start = |[x, y, z]: [i64; 3]| ((z * rows + y) * row + x) as usize;
        if at == nearest && bytes <= row {
            Landing::Inside(start(at))
        } else if self.instruction.boundary == Boundary::Clamp {
            Landing::Clamped(start(nearest))
        } else if at[1..] == nearest[1..] && (0..row).contains(&at[0]) {
            Landing::Straddling {
                start: start(at),
                bytes: (row - at[0]) as usize,
            }
        } else {
            Landing::Dropped
        }
    }

    pub fn is_out_of_bounds(&self, layout: &Layout, access: &SurfaceAccess) -> bool {
        self.instruction.op != SurfaceOp::Query
            && !matches!(self.landing(layout, access), Landing::Inside(_))
    }

    /// The level after a write. Otherwise a slot for each access.
    pub fn dumped_bytes(&self, layout: &Layout) -> usize {
        match self.instruction.op.writes() {
            true => layout.region_bytes(&layout.level(self.level)),
            false => 4 * DUMP_WIDTH * self.accesses.len(),
        }
    }

    /// Why the instruction cannot run on this level whatever its operands, if it cannot.
    pub fn problem(&self, layout: &Layout) -> Option<&'static str> {
        let SurfaceInstruction {
            op, data, boundary, ..
        } = self.instruction;
        let holds_integers = matches!(
            layout.format.facts(),
            (Storage::Plain(_), Values::Unsigned | Values::Signed)
        );
        Some(
            if !layout.surface || layout.format.is_compressed() || layout.channels == 3 {
                "a surface needs an array with surface = true, and uncompressed texels of 1, 2 or 4 channels"
            } else if !self.instruction.exists(layout.shape) {
                "PTX has no such instruction for this shape"
            } else if op == SurfaceOp::ReduceSample
                && !(holds_integers && data.bytes() == layout.element_bytes())
            {
                "sured.p needs integer texels of the size of its type"
            } else if boundary == Boundary::Clamp
                && self.size(layout)[0] % self.access_bytes(layout) as i64 != 0
            {
                "under .clamp a row must hold a whole number of accesses, or the nearest one could be misaligned"
            } else if self.dumped_bytes(layout) > MAX_WRITTEN_LEVEL_BYTES {
                "a level that is written through a surface holds at most 16 MiB"
            } else {
                return None;
            },
        )
    }

    /// Refuses all that could fault a device.
    pub fn validate(&self, layout: &Layout) -> Checked {
        within("level", self.level as usize, 0, layout.levels as usize - 1)?;
        let count = self.accesses.len();
        ensure!(
            (1..=MAX_ACCESSES).contains(&count),
            "at",
            "a surface step makes 1 to {MAX_ACCESSES} accesses, not {count}"
        );
        let problem = self.problem(layout);
        ensure!(
            problem.is_none(),
            "instruction",
            "{}",
            problem.unwrap_or_default()
        );
        let unit = self.x_unit();
        for (index, access) in self.accesses.iter().enumerate() {
            let x = access.at[0];
            ensure!(
                x % unit == 0,
                "at",
                "x counts bytes, and {x} is no multiple of the {unit} that are accessed: a misaligned access can fault a GPU"
            );
            let traps = self.instruction.boundary == Boundary::Trap
                && self.is_out_of_bounds(layout, access);
            ensure!(
                !traps,
                "at",
                "access {index} is out of bounds, which under .trap faults a GPU; use .zero or .clamp"
            );
        }
        ensure!(
            *self == self.clone().tidied(layout),
            "at",
            "an operand that the instruction lacks must be 0"
        );
        Ok(())
    }

    /// With 0 for each operand that the instruction lacks.
    pub fn tidied(mut self, layout: &Layout) -> Self {
        let (SurfaceInstruction { op, data, .. }, axes) = (self.instruction, Self::axes(layout));
        if op == SurfaceOp::Query {
            self.accesses = vec![SurfaceAccess::default()];
        }
        if op == SurfaceOp::Query || axes != [true; 3] {
            self.ignored = 0;
        }
        for access in &mut self.accesses {
            access.at = [0, 1, 2].map(|axis| if axes[axis] { access.at[axis] } else { 0 });
            access.value[if op.writes() { data.bytes() } else { 0 }..].fill(0);
        }
        self
    }

    /// Gives every access a value whose elements differ from each other. Raw elements have their
    /// sign bits set, which tells a signed comparison from an unsigned one.
    pub fn refill(&mut self, layout: &Layout) {
        let words = match (self.instruction.op, layout.format.result(true)) {
            // Small integers would be subnormal floats, which a store may flush.
            (SurfaceOp::FormattedStore, ResultType::F32) => {
                [0.25, 0.5, 0.75, 1.0].map(f32::to_bits)
            }
            (SurfaceOp::FormattedStore, _) => [1, 2, 3, 4],
            _ => [0xc4c3_c2c1, 0xc8c7_c6c5, 0xcccb_cac9, 0xd0cf_cecd],
        };
        for access in &mut self.accesses {
            access.value = bytemuck::cast(words.map(u32::to_le_bytes));
        }
        *self = std::mem::take(self).tidied(layout);
    }

    /// Moves the accesses from where they were in `old` to like places: inside, just past the end,
    /// or as far out as they were. One that was out of bounds on a lost axis goes past the end of x.
    pub fn fit(&mut self, old: (&Self, &Layout), layout: &Layout) {
        self.level = self.level.min(layout.levels - 1);
        let (before, after) = (old.0.places(old.1), self.places(layout));
        let units = [old.0.x_unit(), self.x_unit()].map(i64::from);
        let axes = Self::axes(layout);
        if self.instruction.op == SurfaceOp::FormattedStore
            && layout.format.result(true) != old.1.format.result(true)
        {
            self.refill(layout);
        }
        for access in &mut self.accesses {
            let was_outside =
                |axis: usize| !axes[axis] && access.at[axis].cast_unsigned() >= before[axis];
            let strayed = was_outside(1) || was_outside(2);
            for (axis, at) in access.at.iter_mut().enumerate() {
                let [old_unit, unit] = if axis == 0 { units } else { [1; 2] };
                let (place, end, new_end) = (
                    i64::from(*at) / old_unit,
                    i64::from(before[axis]),
                    i64::from(after[axis]),
                );
                *at = match place - end {
                    _ if strayed && axis == 0 => new_end * unit,
                    past @ -1..2 if place > 0 => (new_end + past).max(0) * unit,
                    _ if (-1..end).contains(&place) => place.min((new_end - 1).max(0)) * unit,
                    _ => i64::from(*at).div_euclid(unit) * unit,
                } as i32;
            }
        }
        *self = std::mem::take(self).tidied(layout);
    }

    /// A byte of the level, for a person.
    pub fn spell_byte(&self, layout: &Layout, byte: usize) -> String {
        let [width, rows, _] = layout.level(self.level).size.map(|n| n as usize);
        let (texel, within) = (byte / layout.element_bytes(), byte % layout.element_bytes());
        let at = [texel % width, texel / width % rows, texel / width / rows].map(|n| n as i32);
        let place = Self::spell_place(
            layout,
            &SurfaceAccess {
                at,
                ..Default::default()
            },
        );
        format!("byte {within} of texel {place}")
    }

    /// The coordinates of an access, for a person.
    pub fn spell_place(layout: &Layout, access: &SurfaceAccess) -> String {
        let (shape, mut text) = (layout.shape.of_surface(), String::new());
        if shape.is_layered() {
            text = format!(" of layer {}", access.at[2].cast_unsigned());
        }
        tuple(&access.at[..shape.axes()]) + &text
    }
}

/// What it does, as an order.
impl fmt::Display for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SurfaceInstruction {
            op,
            data,
            boundary,
            query,
            ..
        } = self.instruction;
        match op {
            SurfaceOp::Query => write!(f, "ask suq for the {query}")?,
            _ => write!(
                f,
                "run {op} with .{}.{boundary} at {}",
                data.suffix(),
                count(self.accesses.len(), "place")
            )?,
        }
        write!(f, " on level {}", self.level)
    }
}
