//! The calls that bring memory back to the host, for a step to be judged by.

use super::{
    builder::Builder,
    list::{Contents, Op, Results},
    memory::Memory,
};
use crate::{
    case::{Binding, Region, dump_bytes},
    device::cuda::{
        abi::*,
        call::Value,
        encode,
        fields::{self, CStruct},
        function as cu,
    },
};

impl Builder<'_> {
    /// `fill` adds the calls that write so many bytes to a buffer. The dump counts even if a
    /// later step fails, so it has its own scope.
    pub fn dump(
        &mut self,
        binding: Binding,
        step: usize,
        bytes: usize,
        fill: impl FnOnce(&mut Self, usize),
    ) {
        let outer = self.scope;
        self.apart(|builder| {
            builder.push(Op::Needs(outer));
            let buffer = builder.buffer("dump", dump_bytes(bytes), Contents::Unwritten);
            fill(builder, buffer);
            builder.reading.push((
                builder.scope,
                Op::Dump(Results {
                    buffer,
                    binding,
                    step,
                }),
            ));
        });
    }

    /// Copies regions to the host, packed one after another.
    pub fn read_regions(&mut self, memory: &Memory, regions: &[Region], mut to: Value) {
        for region in regions {
            self.read_region(memory, region, to);
            to = to.plus(memory.layout.region_bytes(region));
        }
    }

    /// Copies the packed texels of a region to the host.
    pub fn read_region(&mut self, memory: &Memory, region: &Region, to: Value) {
        let inward = encode::copy(&memory.layout, region, MEMORY_HOST);
        let outward = Copy3d {
            from: inward.to,
            to: inward.from,
            ..inward
        };
        let copy = Copy3d::with(fields::copy(&outward, self.level(memory, region.level), to));
        self.transfer(|stream| match stream {
            Some(stream) => cu::cuMemcpy3DAsync(copy, stream),
            None => cu::cuMemcpy3D(copy),
        });
    }
}
