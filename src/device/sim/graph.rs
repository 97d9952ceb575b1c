//! Graphs of copies and launches, which run in the order in which they were added.
#![allow(unsafe_code)]

use super::{
    CuResult,
    context::Context,
    fault::Fault,
    machine, new_handle,
    objects::{Graph, Node},
    pointer::{In, Out},
    require,
};
use crate::{
    case::Route,
    device::cuda::{abi::*, code},
};

impl Context {
    pub fn current(&self, context: Out<u64>) -> CuResult {
        context.write(self.handle)
    }

    pub fn create_graph(&mut self, graph: Out<u64>, flags: u32) -> CuResult {
        require(flags == 0)?;
        graph.write(self.graphs.add(Graph::default()))
    }

    pub fn destroy_graph(&mut self, graph: u64) -> CuResult {
        self.graphs.remove(graph).map(drop)
    }

    pub fn add_copy_node(
        &mut self,
        node: Out<u64>,
        graph: u64,
        _after: usize,
        count: usize,
        copy: In<Copy3d>,
        context: u64,
    ) -> CuResult {
        let copy = copy.read()?;
        require(count == 0 && context == self.handle && self.fits(&copy))?;
        self.graphs
            .get_mut(graph)?
            .nodes
            .push(Node::Copy(copy.into()));
        node.write(new_handle())
    }

    pub fn begin_capture(&mut self, stream: u64, _mode: u32) -> CuResult {
        self.check_stream(stream)?;
        require(stream != 0 && self.capture.is_none())?;
        self.capture = Some((stream, Vec::new()));
        Ok(())
    }

    pub fn end_capture(&mut self, stream: u64, graph: Out<u64>) -> CuResult {
        let (_, nodes) = self
            .capture
            .take_if(|it| it.0 == stream)
            .ok_or(code::INVALID_VALUE)?;
        graph.write(self.graphs.add(Graph { nodes, stale: None }))
    }

    pub fn instantiate(&mut self, executable: Out<u64>, graph: u64, flags: u64) -> CuResult {
        require(flags == 0)?;
        let copy = self.graphs.get(graph)?.clone();
        executable.write(self.graphs.add(copy))
    }

    /// # Safety
    /// The host memory that the graph's copies name is still there.
    pub unsafe fn launch_graph(&mut self, executable: u64, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        let graph = self.graphs.get_mut(executable)?;
        if self.faults.has(Fault::StaleGraph) && matches!(graph.nodes[..], [Node::Launch(..)]) {
            let texels = self
                .arrays
                .iter()
                .map(|(handle, array)| (handle, array.texels.clone()));
            graph.stale.get_or_insert_with(|| texels.collect());
        }
        let Graph { nodes, mut stale } = graph.clone();
        let mut swap = |context: &mut Self| {
            for (handle, texels) in stale.iter_mut().flatten() {
                if let Ok(array) = context.arrays.get_mut(*handle) {
                    std::mem::swap(&mut array.texels, texels);
                }
            }
        };
        swap(self);
        for node in nodes {
            match node {
                // SAFETY: the caller's promise.
                Node::Copy(copy) => unsafe { self.copy(*copy, Route::Graph)? },
                Node::Launch(function, grid, registers) => {
                    self.ruined = machine::run(self, &function, grid, registers).err()
                }
            }
        }
        swap(self);
        Ok(())
    }
}
