//! The texture instructions of one launch, answered by the Hopper model.

use super::{
    CuResult,
    context::Context,
    fault::{FaultInjector, Faults},
    objects::Compiled,
    ptx::{Register, Site},
    snapshot::{Prepared, Snapshot},
};
use crate::{
    case::{Float, Instruction, Op, Point, Source},
    device::cuda::code,
    model::{deviation, hopper::Unit},
    random::Random,
};
use std::collections::HashMap;
use typed_arena::Arena;

pub struct Sampling<'a> {
    sites: &'a [Site],
    arena: &'a Arena<Snapshot>,
    textures: HashMap<u64, &'a Snapshot>,
    prepared: Vec<Prepared<'a>>,
    /// Indices into `prepared`: all of them, and the one that each site used last.
    known: HashMap<(u64, Instruction), usize>,
    latest: Vec<usize>,
    injector: Option<FaultInjector<'a>>,
    luck: Random,
}

impl<'a> Sampling<'a> {
    pub fn new(
        arena: &'a Arena<Snapshot>,
        compiled: &'a Compiled,
        faults: Faults,
        luck: Random,
    ) -> Self {
        let sites = &compiled.program.sites;
        Self {
            sites,
            arena,
            textures: HashMap::new(),
            prepared: Vec::new(),
            known: HashMap::new(),
            latest: vec![usize::MAX; sites.len()],
            injector: FaultInjector::new(faults, &compiled.miscompiled),
            luck,
        }
    }

    #[inline]
    pub fn start_thread(&mut self, multiprocessor: u32, lane: u32) {
        if let Some(injector) = &mut self.injector {
            injector.start_thread(multiprocessor, lane);
        }
    }

    pub fn fetch(
        &mut self,
        context: &mut Context,
        index: usize,
        registers: &mut [u64],
    ) -> CuResult {
        let site = &self.sites[index];
        let word = |register: Register| registers[register as usize] as u32;
        let words = |[x, y, z]: [Register; 3]| [word(x), word(y), word(z)];
        let mut point = Point {
            at: words(site.at),
            layer: word(site.layer),
            lod: Float(word(site.lod)),
            ..Point::default()
        };
        if site.instruction.op == Op::Grad {
            (point.dx, point.dy) = (words(site.dx).map(Float), words(site.dy).map(Float));
        }
        let offset = site
            .offset
            .map(|offset| words(offset).map(u32::cast_signed));
        let handle = registers[site.handle as usize];
        let latest = self.prepared.get(self.latest[index]);
        if !latest.is_some_and(|it| it.handle == handle && it.instruction.offset == offset) {
            self.latest[index] = self.prepare(context, site, handle, offset)?;
        }
        let chosen = self.latest[index];
        self.prepared[chosen].take_any_order(&mut self.luck);
        let words = match &mut self.injector {
            None => self.prepared[chosen].fetch(&point),
            Some(injector) => injector.fetch(index, &self.prepared, chosen, point),
        };
        let (is_resident, has_texels) = self.prepared[chosen].residency(&point);
        let words = if is_resident || has_texels {
            words
        } else {
            let Prepared {
                source,
                instruction,
                ..
            } = &self.prepared[chosen];
            let deviant = deviation::unmapped(source, instruction);
            (deviant.filter(|it| context.pose.has(it.0))).map_or([0; 4], |it| it.1)
        };
        registers[site.resident as usize] = is_resident.into();
        for index in 0..4 {
            registers[site.words[index] as usize] = words[index].into();
        }
        Ok(())
    }

    fn prepare(
        &mut self,
        context: &mut Context,
        site: &Site,
        handle: u64,
        offset: Option<[i32; 3]>,
    ) -> CuResult<usize> {
        let instruction = Instruction {
            offset,
            ..site.instruction
        };
        let texture = self.texture(context, handle)?;
        if instruction.op != Op::Query && site.shape != texture.layout.shape {
            return Err(code::ILLEGAL_INSTRUCTION);
        }
        let index = self.known.entry((handle, instruction)).or_insert_with(|| {
            let source = Source {
                layout: texture.layout,
                view: texture.view,
                sampler: texture.sampler,
                texels: &texture.texels[..context.faults.reach(texture.layout.bytes())],
            };
            let unit = Unit::new(source, instruction);
            self.prepared.push(Prepared {
                handle,
                unit: (texture.change_unit)(unit),
                texture,
                instruction,
                source,
                mended: context.pose.mended & deviation::possible(&source, &instruction),
                order: 0,
            });
            self.prepared.len() - 1
        });
        Ok(*index)
    }

    fn texture(&mut self, context: &mut Context, handle: u64) -> CuResult<&'a Snapshot> {
        if let Some(texture) = self.textures.get(&handle) {
            return Ok(texture);
        }
        let snapshot = context.snapshot(handle).or(Err(code::ILLEGAL_ADDRESS))?;
        context.faults.sampling(&snapshot, &mut context.history)?;
        let texture = self.arena.alloc(snapshot);
        self.textures.insert(handle, texture);
        Ok(texture)
    }
}
