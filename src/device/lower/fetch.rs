//! A fetch step: the kernel's record, its launch, and the way back for its results.

use super::{
    kept::{Kept, nth},
    launch::{Fetches, Launcher, Record},
    list::{Contents, Op, Results, Word},
    pass::{Attachment, Pass},
};
use crate::{
    case::{self, Binding, Handles, Resource},
    device::cuda::{
        call::{Host, Value},
        function as cu,
    },
};

impl Pass<'_, '_> {
    /// For each lane of each fetch: an object, or for a load the address of the first texel.
    fn handles(&self) -> Vec<Value> {
        let lanes = self
            .case
            .fetches
            .iter()
            .flat_map(|fetch| fetch.textures.iter().map(move |&texture| (fetch, texture)));
        let handle = |(fetch, texture): (&case::Fetch, usize)| match self.attached[texture] {
            _ if fetch.instruction.op == case::Op::Load => self.memories[texture].handle,
            Attachment::Object(object) => object.0,
            Attachment::Reference(..) | Attachment::Unused => 0.into(),
        };
        lanes.map(handle).collect()
    }

    /// The kernel's record, with the addresses, bind offsets and handles in their places.
    fn record(&self, output: Value, points: &[Value], handles: &[Value]) -> Vec<Word> {
        let program = &self.program;
        let mut words: Vec<_> = program
            .record(self.case)
            .into_iter()
            .map(|word| Some(Word::Number(word)))
            .collect();
        for (at, value) in program.places(output, points, handles) {
            (words[at / 4], words[at / 4 + 1]) = (Some(Word::Halves(value)), None);
        }
        for (index, site) in program.sites.iter().enumerate() {
            if let Some(texture) = site.reference
                && let (Attachment::Reference(_, offset), layout) =
                    (self.attached[texture], &self.bounds[texture].layout)
                && layout.resource == Resource::Linear
            {
                words[program.bind_offset_at(index) / 4] =
                    Some(Word::Quotient(offset.0, layout.element_bytes() as u32));
            }
        }
        words.into_iter().flatten().collect()
    }

    pub(super) fn fetch(&mut self, launcher: &mut Launcher, step: usize, points: &[Value]) {
        let (case, handles, kernel) = (
            self.case,
            self.handles(),
            self.kernel
                .unwrap_or_else(|| unreachable!("a pass that runs has a program")),
        );
        let (schedule, repeats, place) = (
            case.schedule(),
            case.launch.repeats as usize,
            self.program.kernel.handles,
        );
        let bytes = 4 * schedule.slots() * schedule.width();
        // The results of a launch count even if a later step fails, so they have their own scope.
        let (pass, scope) = (self.builder.scope, self.builder.new_scope());
        self.builder.scope = scope;
        self.builder.push(Op::Needs(pass));
        self.builder.list.workload += repeats * schedule.fetches();
        let buffer = self
            .builder
            .buffer("results", bytes * repeats, Contents::Unwritten);
        let output = self.builder.on_device("output", buffer);
        let words = self.record(
            output.stepping(if repeats > 1 { bytes } else { 0 }),
            points,
            &handles,
        );
        let builder = &mut *self.builder;
        if place == Handles::Constant {
            let words = Contents::Words(
                handles.iter().map(|&handle| Word::Halves(handle)).collect(),
                1,
            );
            let table = builder.buffer("handles", 8 * handles.len(), words);
            builder.upload(
                nth::<u64>(kernel.1, Kept::CONSTANTS).0,
                builder.host(table),
                8 * handles.len(),
            );
        }
        // The next case would change a module's references and constants.
        let is_its_own = self.binding == Binding::Object && place != Handles::Constant;
        let fetches = Fetches {
            kernel,
            shape: case.launch,
            grid: schedule.grid(),
            records: vec![Record { scope, pass, words }],
            record_bytes: self.program.record_bytes(),
            handles: handles[..self.program.handle_parameters()].into(),
            per_thread: schedule.fetches_per_thread(),
            may_overlap: is_its_own && case.only_reads(),
        };
        if case.launch.graph && self.binding == Binding::Object {
            let graph = *self.graph.get_or_insert_with(|| builder.capture(&fetches));
            builder.relaunch(graph, fetches);
        } else if builder.batched
            && builder.list.pinned
            && is_its_own
            && place == Handles::Table
            && case.steps.len() * repeats == 1
        {
            launcher.share(builder, fetches);
        } else {
            launcher.launch(builder, fetches);
        }
        if !builder.list.pinned {
            let download = cu::cuMemcpyDtoH(Host(builder.host(buffer)), output, bytes * repeats);
            builder.reading.push((scope, Op::Call(download)));
            builder.reading.push((pass, Op::Needs(scope)));
        }
        builder.reading.push((
            scope,
            Op::Results(Results {
                buffer,
                binding: self.binding,
                step,
            }),
        ));
        builder.scope = pass;
        builder.push(Op::Needs(scope));
        self.launched = true;
    }
}
