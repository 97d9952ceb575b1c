//! Changes to the sampler and to the coordinates.

use super::list::{Area, List};
use crate::{
    case::{Address, Named, Op, Setting},
    explain::diagnose::spell::{AXES, series},
    search::sampler_error::{Change, SamplerError},
};

impl List {
    /// Each error of the catalogue that can show in this texture.
    pub(super) fn sampler_errors(&mut self) {
        let (layout, sampler) = (self.unchanged.bound.layout, self.unchanged.bound.sampler);
        let can_show = |error: &&SamplerError| match error.change() {
            // Without normalized coordinates wrap and mirror are clamp, which is tried by that name.
            Change::Replace(_, Address::Wrap | Address::Mirror) => {
                sampler.normalized || layout.shape.is_cube()
            }
            Change::Set(Setting::Seamless(true)) => layout.shape.is_cube(),
            Change::Set(Setting::LodBias(_)) | Change::LevelClamp(..) => layout.levels > 1,
            Change::Replace(..) | Change::Set(_) => true,
        };
        let errors = || SamplerError::ALL.iter().filter(can_show);
        for error in errors() {
            self.set(error.effect(), error.rule(), error.setting_of(sampler));
        }
        for error in errors() {
            let Change::Replace(from, to) = error.change() else {
                continue;
            };
            let sharing: Vec<_> = (0..layout.shape.axes())
                .filter(|&axis| sampler.address[axis] == from)
                .collect();
            for &axis in sharing.iter().filter(|_| sharing.len() > 1) {
                let mut modes = sampler.address;
                modes[axis] = to;
                let name = format!("{} on {} alone", error.effect(), AXES[axis]);
                self.set(name, error.rule(), Setting::Address(modes));
            }
        }
    }

    pub(super) fn coordinates(&mut self) {
        let shape = self.unchanged.bound.layout.shape;
        let instruction = self.unchanged.instruction;
        if instruction.offset.is_some() {
            let it = self.add("the texel offset is ignored", Area::Kernel, Some("PTX-3"));
            it.instruction.offset = None;
        }
        let is_other =
            |&other: &u32| instruction.op == Op::Gather && other != instruction.component;
        for component in (0..4).filter(is_other) {
            let name = format!("gather reads channel {component}");
            let it = self.add(name, Area::Kernel, Some("GAT-1"));
            it.instruction.component = component;
        }
        if shape.is_cube() || instruction.op == Op::Query {
            return;
        }
        let every: Vec<_> = (0..shape.axes()).collect();
        let alone = every.chunks(1).filter(|_| every.len() > 1);
        let distances = [("half a texel", 0.5), ("one texel", 1.0)];
        for axes in [&every[..]].into_iter().chain(alone) {
            let on = series(axes.iter().map(|&axis| AXES[axis]));
            for (name, distance) in &distances[instruction.op.takes_integers().into()..] {
                for (way, sign) in [("high", 1.0), ("low", -1.0)] {
                    let name = format!("the coordinate is {name} too {way} on {on}");
                    let shift = &mut self.add(name, Area::Descriptor, None).shift;
                    axes.iter().for_each(|&axis| shift[axis] = sign * distance);
                }
            }
        }
    }
}
