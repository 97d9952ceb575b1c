use super::definition::{Culprit, Definition, Symptom};
use super::unused_axis_border::make_2d;
use crate::case::{Address, Instruction, Op, Point, Resource, Source};
use crate::model::documented::Unit;

pub const DEFINITION: Definition = Definition {
    summary: "under mirror mode on the widest textures, an offset cannot carry a fetch past the end of the period",
    rule: "PTX-3",
    culprit: Culprit::Driver,
    fix: "add the offset to the coordinate, or keep the texture under 131,065 texels wide",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/mirror-offset-saturates.toml"),
    symptom: Symptom::Fetch {
        applies: may_saturate,
        acts_as: |source, instruction, point| {
            let x = saturated_x(source, instruction, point)?;
            Some(Unit::new(*source, *instruction).with_x(x).allowed(point))
        },
        // A whole period earlier, the same texels have indices that fit.
        mend: |source, instruction, point| {
            make_2d(source, instruction, point);
            let period = 2 * source.layout.viewed_extent(source.view)[0].cast_signed();
            let [x, y, z] = instruction.offset.unwrap_or_default();
            instruction.offset = Some([x - period, y, z]);
        },
    },
};

/// A tap's index has 18 bits, which the two halves of the widest mirror period fill. This is the
/// centre of the last texel that it can name.
const LAST_POSITION: f64 = (1 << 18) as f64 - 0.5;

/// How many texels past its coordinate an anisotropic probe may lie.
fn probe_reach(source: &Source, instruction: &Instruction) -> f64 {
    if instruction.op == Op::Grad && source.sampler.anisotropy > 1 {
        8.0
    } else {
        0.0
    }
}

fn x_offset(instruction: &Instruction) -> f64 {
    instruction.offset.map_or(0.0, |[x, ..]| x.into())
}

fn may_saturate(source: &Source, instruction: &Instruction) -> bool {
    let period = 2.0 * f64::from(source.layout.viewed_extent(source.view)[0]);
    period + x_offset(instruction) + probe_reach(source, instruction) > LAST_POSITION
        && source.sampler.effective_address(0) == Address::Mirror
        && source.layout.resource != Resource::Linear
        && !instruction.op.takes_integers()
}

/// The range of normalized x, offset included, that a saturated fetch reads around.
fn saturated_x(source: &Source, instruction: &Instruction, point: &Point) -> Option<[f64; 2]> {
    let width = f64::from(source.layout.viewed_extent(source.view)[0]);
    let u = f64::from(point.floats()[0]);
    let x = (u - 2.0 * (u / 2.0).floor()) * width + x_offset(instruction);
    let reach = probe_reach(source, instruction);
    // Only some of a line of probes may be stopped.
    let centre = if reach > 0.0 { x } else { LAST_POSITION };
    let ends = [centre.min(LAST_POSITION), centre.max(LAST_POSITION)];
    (x + reach > LAST_POSITION).then(|| ends.map(|end| end / width - 2.0))
}
