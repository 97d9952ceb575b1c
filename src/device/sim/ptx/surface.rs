//! `suld`, `sust`, `sured` and `suq`.

use super::{
    Note, Op, SurfaceSite,
    instruction::Operand::{self, Address, Texel, Values},
    padded,
    parse::Parser,
    special::ZERO,
};
use crate::case::{SurfaceInstruction, SurfaceOp};

impl Parser<'_> {
    pub fn surface_instruction(&mut self, opcode: &str, operands: &[Operand]) -> Option<()> {
        let (instruction, shape) = SurfaceInstruction::parse(opcode)?;
        let (values, handle, vector) = match (instruction.op, operands) {
            (SurfaceOp::Query, [Values(values), Address(handle, 0)]) => {
                (values, handle, &[ZERO; 4][..])
            }
            (SurfaceOp::Load, [Values(values), Texel(handle, vector)]) => {
                (values, handle, &vector[..])
            }
            (op, [Texel(handle, vector), Values(values)]) if op.writes() => {
                (values, handle, &vector[..])
            }
            _ => return None,
        };
        let (layer, at) = vector.split_at_checked(shape.is_layered().into())?;
        let mut at: [_; 3] = padded(at.get(..shape.axes())?);
        at[2] = layer.first().copied().unwrap_or(at[2]);
        (values.len() == instruction.data.elements().0).then_some(())?;
        let site = self.program.surface_sites.len();
        self.program.surface_sites.push(SurfaceSite {
            instruction,
            shape,
            handle: *handle,
            at,
            values: padded(values),
        });
        self.emit(Op::Surface { site }, Note::Plain);
        Some(())
    }
}
