//! The fetch kernel as a graph, which is captured once and launched again for later steps.

use super::{
    builder::Builder,
    kept::{Kept, nth},
    launch::Fetches,
    list::{Contents, Op},
};
use crate::device::cuda::{
    abi::*,
    call::{Handle, Value, named},
    function as cu, module, names,
};

/// An instantiated graph, and the device memory from which its kernel reads its record.
#[derive(Clone, Copy)]
pub struct FetchGraph(Handle<CUgraphExec>, Value);

impl Builder<'_> {
    /// Both are destroyed at the end.
    pub fn instantiate(&mut self, graph: Handle<CUgraph>) -> Handle<CUgraphExec> {
        let executable = self.handle("CUgraphExec", "executable");
        self.release(Op::Call(cu::cuGraphDestroy(graph.freed())));
        self.call(cu::cuGraphInstantiateWithFlags(
            executable.result(),
            graph,
            Value::from(0),
        ));
        self.release(Op::Call(cu::cuGraphExecDestroy(executable.freed())));
        executable
    }

    pub fn capture(&mut self, fetches: &Fetches) -> FetchGraph {
        let (record, graph) = (
            self.allocate("record_copy", fetches.record_bytes),
            self.handle("CUgraph", "graph"),
        );
        let (stream, outer) = (self.handle("CUstream", "capturing"), self.scope);
        let (function, [across, down]) = (nth(fetches.kernel.1, Kept::FUNCTION), fetches.grid);
        let parameters = [record]
            .into_iter()
            .chain(fetches.handles.iter().copied())
            .collect();
        // A capture that has begun must end, whatever becomes of the launch. If the driver fails to
        // end it, the stream swallows all later work, so no other case may share that stream.
        let flags = named(CU_STREAM_NON_BLOCKING, names::stream_flags);
        self.call(cu::cuStreamCreate(stream.result(), flags));
        self.apart(|builder| {
            builder.push(Op::Needs(outer));
            let relaxed = named(CAPTURE_RELAXED, |_| "CU_STREAM_CAPTURE_MODE_RELAXED".into());
            builder.call(cu::cuStreamBeginCapture(stream, relaxed));
            let capturing = builder.scope;
            builder.within(outer, |builder| {
                builder.push(Op::Needs(capturing));
                builder.call(module::launch(
                    function,
                    [across, down, 1],
                    fetches.shape.block,
                    stream,
                    parameters,
                ));
            });
            builder.call(cu::cuStreamEndCapture(stream, graph.result()));
        });
        self.call(cu::cuStreamDestroy(stream.freed()));
        FetchGraph(self.instantiate(graph), record)
    }

    pub fn relaunch(&mut self, FetchGraph(executable, record): FetchGraph, mut fetches: Fetches) {
        let (repeats, bytes) = (fetches.shape.repeats, fetches.record_bytes);
        let words = Contents::Words(fetches.records.remove(0).words, repeats);
        let records = self.buffer("record", bytes * repeats as usize, words);
        for repeat in 0..repeats as usize {
            self.upload(record, self.host(records).plus(repeat * bytes), bytes);
            self.call(cu::cuGraphLaunch(executable, self.stream()));
        }
    }
}
