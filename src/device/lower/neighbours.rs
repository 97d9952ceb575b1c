//! The calls that reach the other parts of a texture's allocation, and those that read all back.

use super::{
    builder::Builder,
    list::Contents,
    memory::{Memory, Parts},
};
use crate::{
    case::{Binding, Layout, Region, Via},
    device::cuda::{
        call::{Handle, Value},
        function as cu,
    },
};

impl Builder<'_> {
    /// The array of one part.
    pub(super) fn part(&mut self, parts: Parts, index: u32) -> Value {
        let (name, whole) = match parts {
            Parts::One(array) => return array,
            Parts::Pooled(arrays) => return arrays[index as usize],
            Parts::Levels(whole) => ("level", whole),
            Parts::Planes(whole) => ("plane", whole),
        };
        let array = self.handle("CUarray", name);
        self.call(match parts {
            Parts::Planes(_) => cu::cuArrayGetPlane(array.result(), Handle::of(whole), index),
            _ => cu::cuMipmappedArrayGetLevel(array.result(), Handle::of(whole), index),
        });
        array.0
    }

    fn neighbour(&mut self, memory: &Memory, layout: Layout) -> Memory {
        Memory {
            layout,
            handle: self.part(memory.parts, layout.placement.part),
            parts: memory.parts,
        }
    }

    pub fn fill_neighbours(&mut self, memory: &Memory) {
        for layout in memory.layout.neighbours() {
            let contents = Contents::Texels(layout, None, layout.neighbour_texels());
            let neighbour = self.neighbour(memory, layout);
            let buffer = self.buffer("other_texels", layout.bytes(), contents);
            self.write(&neighbour, Via::Host, None, buffer);
        }
    }

    /// Reads back these regions of a texture, and then perhaps the whole of each neighbour.
    pub fn read(
        &mut self,
        (binding, step): (Binding, usize),
        memory: &Memory,
        regions: &[Region],
        neighbours: bool,
    ) {
        let own = memory.layout;
        let bytes = own.bytes() + usize::from(neighbours) * own.neighbour_bytes();
        self.dump(binding, step, bytes, |builder, buffer| {
            let mut to = builder.host(buffer);
            builder.read_regions(memory, regions, to);
            to = to.plus(own.bytes());
            for layout in own.neighbours().filter(|_| neighbours) {
                let neighbour = builder.neighbour(memory, layout);
                builder.read_regions(&neighbour, &Vec::from_iter(layout.all_levels()), to);
                to = to.plus(layout.bytes());
            }
        });
    }
}
