//! A list of calls in the making: its variables, buffers and streams, and the order of its ops.

use super::{
    kept::{Kept, STAGING_BYTES, Variable, nth, variable},
    list::{Buffer, CallList, Contents, ListParts, Op, Scope},
    target::Target,
};
use crate::{
    case::Options,
    device::cuda::{
        abi::*,
        call::{Handle, Host, Slot, Value},
        formula::Formula,
        function::{self as cu, Call},
    },
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each buffer starts at a multiple of this.
pub const ALIGNMENT: usize = 128;

/// The bus carries about so many bytes in the time that another call would take.
const MOST_GAP_COPIED: usize = 256 << 10;

type Ops = Vec<(Scope, Op)>;

pub struct Builder<'a> {
    pub list: ListParts,
    pub target: &'a Target,
    options: Options,
    /// Whether there are other cases, to share textures, launches and waits with.
    pub batched: bool,
    /// The case that is being lowered, the scope of its pass, and the scope of the next op.
    pub case: usize,
    pub pass: Scope,
    pub scope: Scope,
    /// The list is these in turn. The device is waited for after each phase.
    opening: Ops,
    phases: Vec<Ops>,
    pub reading: Ops,
    releasing: Ops,
    pub phase: usize,
    kept: FxHashMap<Kept, (Scope, Slot)>,
    heap_used: usize,
    /// Of the textures, which all live until the list ends.
    pub device_bytes: usize,
    /// The stream that the case has switched to, if that is not the default one.
    second_stream: Option<Slot>,
}

impl<'a> Builder<'a> {
    pub fn new(target: &'a Target, options: Options, batched: bool) -> Self {
        let mut builder = Self {
            list: ListParts {
                scopes: vec![0],
                pinned: options.pinned,
                ..ListParts::default()
            },
            target,
            options,
            batched,
            case: 0,
            pass: Scope::ALL,
            scope: Scope::ALL,
            opening: Vec::new(),
            phases: vec![Vec::new()],
            reading: Vec::new(),
            releasing: Vec::new(),
            phase: 0,
            kept: FxHashMap::default(),
            heap_used: 0,
            device_bytes: 0,
            second_stream: None,
        };
        for kept in [Kept::Pinned, Kept::Mirror]
            .into_iter()
            .take(usize::from(options.pinned) << u8::from(batched))
        {
            let (scope, _) = builder.keep_aside(kept);
            builder.opening.push((Scope::ALL, Op::Needs(scope)));
        }
        builder
    }

    pub fn finish(mut self) -> CallList {
        if let Some(&(_, mirror)) = self.kept.get(&Kept::Mirror) {
            let pinned = Value::from(self.kept[&Kept::Pinned].1);
            for range in self.ranges_with_points() {
                let (to, from) = (
                    Value::from(mirror).plus(range.start),
                    pinned.plus(range.start),
                );
                let copy = cu::cuMemcpyHtoDAsync(to, Host(from), range.len(), Handle::of(0));
                self.opening.push((Scope::ALL, Op::Call(copy)));
            }
        }
        let wait = || [(Scope::ALL, Op::Call(cu::cuCtxSynchronize()))];
        let phases = self
            .phases
            .into_iter()
            .flat_map(|phase| phase.into_iter().chain(wait()));
        // An object goes before its memory.
        let ending = self
            .reading
            .into_iter()
            .chain(self.releasing.into_iter().rev());
        self.list.ops = self
            .opening
            .into_iter()
            .chain(phases)
            .chain(ending)
            .collect();
        CallList(self.list)
    }

    /// The parts of the host memory that the mirror must hold.
    fn ranges_with_points(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let is_points = |it: &&Buffer| matches!(it.contents, Contents::Points(..));
        for &Buffer { at, bytes, .. } in self.list.buffers.iter().filter(is_points) {
            match ranges.last_mut() {
                Some(last) if at - last.end <= MOST_GAP_COPIED => last.end = at + bytes,
                _ => ranges.push(at..at + bytes),
            }
        }
        ranges
    }

    pub fn push(&mut self, op: Op) {
        self.phases[self.phase].push((self.scope, op));
    }

    pub fn call(&mut self, call: Call) {
        self.push(Op::Call(call));
    }

    /// Runs the op once all work has finished, to free something.
    pub fn release(&mut self, op: Op) {
        self.releasing.push((self.pass, op));
    }

    /// The same, after all else is freed.
    pub fn release_last(&mut self, op: Op) {
        self.releasing.insert(0, (self.pass, op));
    }

    /// The same, for an op that runs only if the current scope has not failed.
    pub fn release_if_done(&mut self, op: Op) {
        self.releasing.push((self.scope, op));
    }

    pub fn new_scope(&mut self) -> Scope {
        self.list.scopes.push(self.case);
        Scope(self.list.scopes.len() - 1)
    }

    pub fn within<T>(&mut self, scope: Scope, add: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let added = add(self);
        self.scope = outer;
        added
    }

    /// Adds ops that run whether or not the current scope has failed, and that it then needs.
    pub fn apart<T>(&mut self, add: impl FnOnce(&mut Self) -> T) -> (Scope, T) {
        let scope = self.new_scope();
        let added = self.within(scope, add);
        self.push(Op::Needs(scope));
        (scope, added)
    }

    pub fn repeat(&mut self, times: u32, calls: Vec<Call>) {
        let ops = calls.into_iter().map(Op::Call);
        match times {
            0 => {}
            1 => ops.for_each(|op| self.push(op)),
            _ => self.push(Op::Loop(times, ops.collect())),
        }
    }

    /// Later ops of this case come after all that it has submitted has finished. Cases share that
    /// wait, unless the work is in the second stream, which other cases are not ordered after.
    pub fn wait(&mut self) {
        if self.second_stream.is_some() {
            return self.within(Scope::ALL, |it| it.call(cu::cuCtxSynchronize()));
        }
        self.phase += 1;
        self.phases
            .resize_with(self.phases.len().max(self.phase + 1), Vec::new);
    }

    /// `slots` is how many the variable takes in all.
    pub fn declare(&mut self, variable: Variable, slots: u32) -> Slot {
        let first = Slot::at(self.list.slots);
        self.list.slots += slots;
        self.list.variables.push((first, variable));
        first
    }

    pub fn handle<T>(&mut self, c_type: &'static str, name: &'static str) -> Handle<T> {
        Handle::of(self.declare(variable(c_type, name), 1))
    }

    /// The number that a formula gives, in a variable unless it is in one already or is constant.
    pub fn compute(&mut self, c_type: &'static str, name: &'static str, formula: Formula) -> Value {
        if let Formula::Value(value) = formula {
            return value;
        }
        let slot = self.declare(variable(c_type, name), 1);
        self.push(Op::Compute(slot, formula));
        slot.into()
    }

    /// Keeps something that the current scope can do without.
    pub fn keep_aside(&mut self, kept: Kept) -> (Scope, Slot) {
        if let Some(&known) = self.kept.get(&kept) {
            return known;
        }
        let made = (self.new_scope(), Slot::at(self.list.slots));
        for &variable in kept.variables() {
            self.declare(variable, 1);
        }
        self.opening.push((made.0, Op::Keep(kept.clone(), made.1)));
        self.kept.insert(kept, made);
        made
    }

    /// Returns the slot of its first variable.
    pub fn keep(&mut self, kept: Kept) -> Slot {
        let (scope, first) = self.keep_aside(kept);
        self.push(Op::Needs(scope));
        first
    }

    pub fn buffer(&mut self, name: &'static str, bytes: usize, contents: Contents) -> usize {
        self.buffer_aligned(name, bytes, contents, ALIGNMENT)
    }

    pub fn buffer_aligned(
        &mut self,
        name: &'static str,
        bytes: usize,
        contents: Contents,
        alignment: usize,
    ) -> usize {
        let (index, slot) = (self.list.buffers.len(), self.declare(variable("", name), 1));
        // What is known ahead is filled before the mirror is.
        match self.batched && !matches!(contents, Contents::Words(..)) {
            true => self.opening.push((self.scope, Op::Fill(index))),
            false => self.push(Op::Fill(index)),
        }
        let at = self.list.host_bytes.next_multiple_of(alignment);
        self.list.host_bytes = at + bytes;
        self.list.workload += bytes / 64;
        self.list.buffers.push(Buffer {
            slot,
            at,
            bytes,
            contents,
        });
        index
    }

    pub fn host(&self, buffer: usize) -> Value {
        self.list.buffers[buffer].slot.into()
    }

    /// Device memory that is aligned for a texture, as `cuMemAlloc`'s is.
    pub fn allocate(&mut self, name: &'static str, bytes: usize) -> Value {
        let at = self
            .heap_used
            .next_multiple_of(self.target.limits.base_alignment.max(16) as usize);
        if self.options.shared_heap && at + bytes <= STAGING_BYTES {
            self.heap_used = at + bytes;
            return Value::from(self.keep(Kept::Heap)).plus(at);
        }
        let own = self.handle("CUdeviceptr", name);
        self.call(cu::cuMemAlloc(own.result(), bytes));
        self.release(Op::Call(cu::cuMemFree(own.freed())));
        own.0
    }

    /// Where a kernel finds a buffer: in place if it is pinned, and otherwise in a copy.
    pub fn on_device(&mut self, name: &'static str, buffer: usize) -> Value {
        let Buffer { at, bytes, .. } = self.list.buffers[buffer];
        if let Some(&(_, pinned)) = self.kept.get(&Kept::Pinned) {
            return nth::<CUdeviceptr>(pinned, 1).0.plus(at);
        }
        let copy = self.allocate(name, bytes);
        self.upload(copy, self.host(buffer), bytes);
        copy
    }

    /// A buffer's place in the mirror, if there is one. Only points are there without a copy of their own.
    pub fn in_mirror(&self, buffer: usize) -> Option<Value> {
        let &(_, mirror) = self.kept.get(&Kept::Mirror)?;
        Some(Value::from(mirror).plus(self.list.buffers[buffer].at))
    }

    pub fn stream(&self) -> Handle<CUstream> {
        self.second_stream.map_or(Handle::of(0), Handle::of)
    }

    /// Makes later work in `next` wait for all that the current stream holds, by the event that
    /// is kept with a stream.
    pub fn order(&mut self, kept: Slot, next: Handle<CUstream>) {
        self.call(cu::cuEventRecord(nth(kept, 1), self.stream()));
        self.call(cu::cuStreamWaitEvent(next, nth(kept, 1), 0u32));
    }

    pub fn switch_stream(&mut self) {
        let second = self.keep(Kept::Stream(0));
        let next = Some(second).filter(|_| self.second_stream.is_none());
        self.order(second, next.map_or(Handle::of(0), Handle::of));
        self.second_stream = next;
    }

    /// Later cases use the default stream, and must come after this one even if it has failed.
    pub fn return_to_default_stream(&mut self) {
        if self.second_stream.is_some() {
            self.apart(Self::switch_stream);
        }
    }

    /// Adds a copy, queued in the given stream where memory is pinned. One that is not queued
    /// belongs to the default stream and may return early (COH-3), so the second stream has to be
    /// ordered against it by waiting.
    pub fn transfer(&mut self, copy: impl FnOnce(Option<Handle<CUstream>>) -> Call) {
        self.transfer_as(self.options.pinned, copy);
    }

    pub fn transfer_as(
        &mut self,
        queued: bool,
        copy: impl FnOnce(Option<Handle<CUstream>>) -> Call,
    ) {
        let waits = !queued && self.second_stream.is_some();
        waits.then(|| self.wait());
        self.call(copy(queued.then(|| self.stream())));
        waits.then(|| self.wait());
    }

    /// For a call that refuses the default stream.
    pub fn outside_default_stream(&mut self, call: impl FnOnce(Handle<CUstream>) -> Call) {
        let switches = self.second_stream.is_none();
        switches.then(|| self.switch_stream());
        self.call(call(self.stream()));
        switches.then(|| self.return_to_default_stream());
    }

    pub fn upload(&mut self, to: Value, from: Value, bytes: usize) {
        self.transfer(|stream| match stream {
            Some(stream) => cu::cuMemcpyHtoDAsync(to, Host(from), bytes, stream),
            None => cu::cuMemcpyHtoD(to, Host(from), bytes),
        });
    }
}
