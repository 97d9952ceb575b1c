//! Changes to the sampler and to the coordinates.

use super::list::{Area, List};
use crate::{
    case::{Address, Filter, Float, Named, Op, Setting},
    explain::diagnose::{
        rule,
        spell::{AXES, series},
    },
};

impl List {
    pub(super) fn address_modes(&mut self) {
        let (layout, sampler) = (self.unchanged.bound.layout, self.unchanged.bound.sampler);
        let axes = layout.shape.axes();
        // Without normalized coordinates wrap and mirror are clamp, which is tried by that name.
        let is_distinct = |to: &Address| {
            sampler.normalized
                || layout.shape.is_cube()
                || matches!(to, Address::Clamp | Address::Border)
        };
        let modes = || Address::ALL.iter().copied();
        let pairs =
            || modes().flat_map(|from| modes().filter(is_distinct).map(move |to| (from, to)));
        for (from, to) in pairs() {
            let modes = sampler.address.map(|it| if it == from { to } else { it });
            let name = format!("{from} acts as {to}");
            self.set(name, rule::of_address(from), Setting::Address(modes));
        }
        for (from, to) in pairs() {
            let sharing: Vec<_> = (0..axes)
                .filter(|&axis| sampler.address[axis] == from)
                .collect();
            for &axis in sharing.iter().filter(|_| sharing.len() > 1) {
                let mut modes = sampler.address;
                modes[axis] = to;
                let name = format!("{from} acts as {to} on {} alone", AXES[axis]);
                self.set(name, rule::of_address(from), Setting::Address(modes));
            }
        }
        let black = Setting::Border([Float::ZERO; 4]);
        self.set("the border colour is taken as zero", "ADR-5", black);
    }

    pub(super) fn sampler_settings(&mut self) {
        let (layout, sampler) = (self.unchanged.bound.layout, self.unchanged.bound.sampler);
        for (other, rule) in [(Filter::Point, "FLT-2"), (Filter::Linear, "FLT-1")] {
            let name = format!("the {} filter acts as {other}", sampler.filter);
            self.set(name, rule, Setting::Filter(other));
            let name = format!("the {} mip filter acts as {other}", sampler.mip_filter);
            self.set(name, "LOD-3", Setting::MipFilter(other));
        }
        let flags = [
            ("ADR-2", Setting::Normalized as fn(bool) -> Setting),
            ("FMT-7", Setting::ReadAsInteger),
            ("FMT-11", Setting::Srgb),
            ("CUBE-3", Setting::Seamless),
            ("LOD-5", Setting::DisableTrilinearOptimization),
        ];
        for (rule, flag) in flags {
            for (setting, state) in [(flag(false), "off"), (flag(true), "on")] {
                if setting != Setting::Seamless(true) || layout.shape.is_cube() {
                    let name = format!("the {} flag acts as {state}", setting.key());
                    self.set(name, rule, setting);
                }
            }
        }
        self.set("anisotropy is ignored", "LOD-7", Setting::Anisotropy(0));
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
