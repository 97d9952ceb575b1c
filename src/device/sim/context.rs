//! A context: everything that lives on one device, with its streams and events.

use super::{
    CuResult,
    address_space::Memory,
    fault::{Faults, History},
    new_handle,
    objects::{Array, Function, Graph, Level, Linker, Module, Node, Physical, Texture, VideoArray},
    pointer::Out,
    pose::Pose,
    require,
};
use crate::device::cuda::code;
use std::collections::BTreeMap;

/// Handles 0 to 2 are CUDA's built-in streams.
const LAST_BUILT_IN_STREAM: u64 = 2;

/// The live handles of one kind.
pub struct Handles<T>(BTreeMap<u64, T>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Handles<T> {
    pub fn add(&mut self, value: T) -> u64 {
        self.add_as(new_handle(), value)
    }

    pub fn add_as(&mut self, handle: u64, value: T) -> u64 {
        self.0.insert(handle, value);
        handle
    }

    pub fn get(&self, handle: u64) -> CuResult<&T> {
        self.0.get(&handle).ok_or(code::INVALID_HANDLE)
    }

    pub fn get_mut(&mut self, handle: u64) -> CuResult<&mut T> {
        self.0.get_mut(&handle).ok_or(code::INVALID_HANDLE)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.0.iter().map(|(&handle, value)| (handle, value))
    }

    pub fn remove(&mut self, handle: u64) -> CuResult<T> {
        self.0.remove(&handle).ok_or(code::INVALID_HANDLE)
    }
}

#[derive(Default)]
pub struct Context {
    pub handle: u64,
    pub faults: Faults,
    pub pose: Pose,
    pub history: History,
    /// The error of a launch that faulted, which every later call returns.
    pub ruined: Option<u32>,
    pub memory: Memory,
    pub arrays: Handles<Array>,
    /// What a `CUarray` names: a plain array's only level, or one of a mipmapped array's.
    pub levels: Handles<Level>,
    /// Those that have planes.
    pub videos: Handles<VideoArray>,
    pub objects: Handles<Texture>,
    /// Handles of destroyed objects, which NVIDIA's driver hands out again.
    pub spare_objects: Vec<u64>,
    pub references: Handles<Texture>,
    /// The `CUarray` behind each surface.
    pub surfaces: Handles<u64>,
    pub surface_references: Handles<u64>,
    pub modules: Handles<Module>,
    pub functions: Handles<Function>,
    pub linkers: Handles<Linker>,
    /// The module of each library.
    pub libraries: Handles<u64>,
    /// Instantiated ones too.
    pub graphs: Handles<Graph>,
    /// The stream that is being captured, and what it was given.
    pub capture: Option<(u64, Vec<Node>)>,
    pub physical: Handles<Physical>,
    /// The size of each mapping of virtual memory, by its address.
    pub mappings: BTreeMap<u64, usize>,
    streams: Handles<()>,
    events: Handles<()>,
}

impl Context {
    pub fn new(faults: Faults) -> Self {
        Self {
            handle: new_handle(),
            faults,
            ..Self::default()
        }
    }

    /// How much of each kind was made and not yet freed.
    #[cfg(test)]
    pub fn held(&self) -> Vec<(&'static str, usize)> {
        vec![
            ("bytes", self.memory.used),
            ("pinned blocks", self.memory.pinned.len()),
            ("objects", self.objects.0.len()),
            ("surfaces", self.surfaces.0.len()),
            ("modules", self.modules.0.len()),
            ("linkers", self.linkers.0.len()),
            ("graphs", self.graphs.0.len()),
            ("physical allocations", self.physical.0.len()),
            ("streams", self.streams.0.len()),
            ("events", self.events.0.len()),
        ]
    }

    pub fn synchronize(&self) -> CuResult {
        self.history.wait_for_device();
        Ok(())
    }

    pub fn check_stream(&self, stream: u64) -> CuResult {
        if stream > LAST_BUILT_IN_STREAM {
            self.streams.get(stream)?;
        }
        Ok(())
    }

    pub fn create_stream(&mut self, stream: Out<u64>, flags: u32) -> CuResult {
        require(flags <= 1)?;
        stream.write(self.streams.add(()))
    }

    pub fn destroy_stream(&mut self, stream: u64) -> CuResult {
        self.capture.take_if(|(capturing, _)| *capturing == stream);
        self.streams.remove(stream)
    }

    pub fn wait_for_event(&self, stream: u64, event: u64, flags: u32) -> CuResult {
        require(flags == 0)?;
        self.record_event(event, stream)
    }

    pub fn create_event(&mut self, event: Out<u64>, flags: u32) -> CuResult {
        require(flags < 8)?;
        event.write(self.events.add(()))
    }

    pub fn check_event(&self, event: u64) -> CuResult {
        self.events.get(event).copied()
    }

    pub fn record_event(&self, event: u64, stream: u64) -> CuResult {
        self.check_event(event)?;
        self.check_stream(stream)
    }

    pub fn destroy_event(&mut self, event: u64) -> CuResult {
        self.events.remove(event)
    }
}
