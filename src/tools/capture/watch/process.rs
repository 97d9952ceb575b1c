//! What one process's calls have made so far.

use super::{
    kernels::Kernels,
    memory::{Memories, Memory, Place},
    order::Order,
};
use crate::{
    case::{Case, Resource},
    tools::capture::{
        journal::{Call, Handle, Timing},
        problem::Problems,
    },
};
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
};

/// A texture object, a surface object, or a reference with its present settings.
#[derive(Default)]
pub struct Object {
    /// Absent for a surface, and for descriptors that no case can express.
    pub case: Option<Box<Case>>,
    /// Absent if the process did not make the memory itself.
    pub place: Option<Place>,
    pub made_by: String,
    pub is_surface: bool,
    /// Whether a texture and a surface have both had its handle at once, so that a parameter with
    /// that value could be either.
    pub is_ambiguous: bool,
    /// It stays after that, until its handle is used again.
    pub destroyed_by: Option<String>,
    /// Whether its handle was among the parameters of a launch while it was alive.
    pub was_given: bool,
}

#[derive(Default)]
pub struct Process {
    pub problems: Problems,
    pub memories: Memories,
    pub objects: HashMap<Handle, Object>,
    /// The textures that no launch has followed yet.
    pub unlaunched: HashSet<Handle>,
    /// The kinds of memory that each reference was bound to, the latest last, and the latest call.
    pub binds: HashMap<u64, (Vec<Resource>, String)>,
    pub kernels: Kernels,
    pub order: Order,
    pub launches: u64,
}

impl Process {
    /// Notes work that a call gave to its stream.
    pub fn enqueue(&mut self, call: &Call) {
        if call.timing != Timing::InGraph {
            self.order.enqueue(call.stream);
        }
    }

    pub fn unseen_writes(&mut self) {
        self.order.all_done();
        self.memories
            .all()
            .for_each(|memory| memory.borrow_mut().written = None);
    }

    pub fn release(&mut self, call: &Call, memory: &RefCell<Memory>) {
        let mut memory = memory.borrow_mut();
        self.problems.extend(memory.unwritten_texels());
        memory.written = None;
        memory.released_by.get_or_insert_with(|| call.name.into());
    }

    /// Judges the memory that is left, and forgets everything that a context held.
    pub fn end_contexts(&mut self) {
        let mut left: Vec<_> = (self.memories.all())
            .flat_map(|memory| memory.borrow_mut().unwritten_texels())
            .collect();
        // The order of a hash map would make two runs differ.
        left.sort_by(|a, b| a.message.cmp(&b.message));
        self.problems.extend(left);
        *self = Self {
            problems: std::mem::take(&mut self.problems),
            launches: self.launches,
            ..Self::default()
        };
    }
}
