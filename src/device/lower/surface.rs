//! The calls of a surface step.

use super::{
    builder::Builder,
    getters::Getters,
    kept::{Kept, nth},
    list::{Contents, Word},
    memory::Memory,
};
use crate::{
    case::{Binding, Surface, SurfaceOp},
    device::{
        cuda::{
            call::{Handle, Host, Value},
            function as cu, module,
        },
        kernel::surface::{SurfaceKernel, operands},
    },
};

impl Builder<'_> {
    /// Launches the instruction, and reads back its results or the level that it wrote.
    pub fn access_surface(
        &mut self,
        binding: Binding,
        step: usize,
        memory: &Memory,
        surface: &Surface,
        optimization: u32,
    ) {
        let (layout, instruction) = (&memory.layout, surface.instruction);
        // The cases of a batch share kernels.
        let optimization = Some(optimization).filter(|_| !self.batched);
        let kernel = SurfaceKernel::new(instruction, layout.shape, binding, optimization);
        let (kept, array) = (
            self.keep(Kept::Surface(kernel)),
            self.level(memory, surface.level),
        );
        let reference = nth(kept, Kept::SURFACE_REFERENCE);
        let object = (binding == Binding::Object).then(|| self.surface(layout, array));
        if object.is_none() {
            self.call(cu::cuSurfRefSetArray(reference, Handle::of(array), 0u32));
        }
        if instruction.op == SurfaceOp::Query {
            let mut getters = Getters {
                builder: self,
                binding,
                step,
            };
            getters.of_surface(object.ok_or(reference), layout, array);
        }
        let words: Vec<_> = operands(surface, layout).map(Word::Number).collect();
        let buffer = self.buffer("operands", 4 * words.len(), Contents::Words(words, 1));
        let operands = self.on_device("operands_copy", buffer);
        let launch = |builder: &mut Self, results: Value| {
            let parameters = vec![
                object.unwrap_or_default(),
                operands,
                results,
                kernel.choice(instruction).into(),
            ];
            let block = [surface.accesses.len() as u32, 1];
            builder.call(module::launch(
                nth(kept, Kept::FUNCTION),
                [1; 3],
                block,
                builder.stream(),
                parameters,
            ));
        };
        let bytes = surface.dumped_bytes(layout);
        self.dump(binding, step, bytes, |builder, dump| {
            if instruction.op.writes() {
                launch(builder, Value::default());
                return builder.read_region(
                    memory,
                    &memory.layout.level(surface.level),
                    builder.host(dump),
                );
            }
            let results = builder.on_device("loaded", dump);
            launch(builder, results);
            if !builder.list.pinned {
                let download = cu::cuMemcpyDtoH(Host(builder.host(dump)), results, bytes);
                builder.transfer(|_| download);
            }
        });
    }
}
