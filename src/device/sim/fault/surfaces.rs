//! Faults of the surface instructions.

use super::{Fault, Faults};
use crate::case::{Boundary, Data, Layout, SurfaceInstruction, SurfaceOp};

impl Faults {
    /// The instruction that runs in place of the one that was written.
    pub fn surface_instruction(self, mut it: SurfaceInstruction) -> SurfaceInstruction {
        if self.has(Fault::SurfaceClampAsZero)
            && (it.op, it.boundary) == (SurfaceOp::Load, Boundary::Clamp)
        {
            it.boundary = Boundary::Zero;
        }
        if self.has(Fault::UnsignedReduction) && it.data == Data::S32 {
            it.data = Data::U32;
        }
        it
    }

    pub fn surface_place(
        self,
        it: SurfaceInstruction,
        layout: &Layout,
        level: u32,
        [x, y, z]: [i32; 3],
    ) -> [i32; 3] {
        let row = layout.level(level).size[0] as usize * layout.element_bytes();
        let spills = self.has(Fault::SurfaceSpill)
            && (it.op, it.boundary) == (SurfaceOp::Store, Boundary::Zero);
        if spills && x as usize == row {
            [0, y.wrapping_add(1), z]
        } else {
            [x, y, z]
        }
    }

    pub fn formatted_values(self, values: &mut [u64; 4], layout: &Layout) {
        if self.has(Fault::SwappedChannels) && layout.channels == 4 {
            values.swap(0, 2);
        }
    }

    pub fn queried_level(self, level: u32) -> u32 {
        if self.has(Fault::QueryOfWrongLevel) {
            0
        } else {
            level
        }
    }
}
