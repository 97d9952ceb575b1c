//! Carries out the ops of one list, in order. It knows nothing of cases and their steps.
#![allow(unsafe_code)]

use super::{
    keeper::{Keeper, frees_live},
    prefetch,
};
use crate::{
    case::{Failure, Observation, Readback},
    device::{
        cuda::{
            call::{Field, Slot, Value},
            code,
        },
        driver::{Api, Called, Frame},
        lower::{CallList, Contents, FieldCheck, Kept, Op, Scope, Word},
    },
};

/// What a list's calls returned, but for the results in its buffers.
pub struct Executed {
    /// By scope.
    pub failures: Vec<Option<Failure>>,
    /// By case, with only what the getters returned.
    pub observations: Vec<Observation>,
}

/// The block that holds a list's buffers.
pub struct HostMemory {
    pub start: *mut u8,
    /// Its address on the device, if it is pinned.
    pub mapped: u64,
}

struct Execution<'a> {
    api: &'a Api,
    keeper: &'a mut Keeper,
    list: &'a CallList,
    host: HostMemory,
    frame: Frame,
    executed: Executed,
    /// Those that calls returned, in order.
    failures: Vec<Failure>,
    pageable: Vec<Vec<u8>>,
}

/// `first` is the place of the list's first case in its batch. The error is a failure that cannot
/// be laid to one case, such as one that ruins the context.
///
/// # Safety
/// `host` holds the list's bytes, filled, and is pinned if the list asks for that. Nothing else
/// uses it meanwhile.
pub unsafe fn execute(
    api: &Api,
    keeper: &mut Keeper,
    list: &CallList,
    host: HostMemory,
    first: usize,
) -> Called<Executed> {
    let mut frame = Frame::new(list.slots as usize);
    for buffer in &list.buffers {
        frame.words[buffer.slot.index as usize] =
            (host.start.expose_provenance() + buffer.at) as u64;
    }
    let executed = Executed {
        failures: vec![None; list.scopes.len()],
        observations: vec![Observation::default(); list.cases.len()],
    };
    let mut execution = Execution {
        api,
        keeper,
        list,
        host,
        frame,
        executed,
        failures: Vec::new(),
        pageable: Vec::new(),
    };
    api.trace.set_workload(list.workload);
    for (index, (scope, op)) in list.ops.iter().enumerate() {
        prefetch::after(list, index);
        // After a failure of the whole list, the trace keeps the case at which that was noticed.
        if *scope != Scope::ALL && !execution.has_failed(Scope::ALL) {
            api.trace.set_case(first + list.scopes[scope.0]);
        }
        execution.step(*scope, op);
    }
    let Some(last) = execution.executed.failures[Scope::ALL.0].take() else {
        return Ok(execution.executed);
    };
    // A sticky error comes back from every later call. The first call to return it is the one to name.
    let code_of = |failure: &Failure| match *failure {
        Failure::Error { code, .. } => Some(code),
        _ => None,
    };
    let same = execution
        .failures
        .into_iter()
        .find(|failure| code_of(failure) == code_of(&last));
    Err(same.unwrap_or(last))
}

impl Execution<'_> {
    fn has_failed(&self, scope: Scope) -> bool {
        self.executed.failures[scope.0].is_some() || self.executed.failures[Scope::ALL.0].is_some()
    }

    fn step(&mut self, scope: Scope, op: &Op) {
        let runs = match op {
            Op::Call(call) => {
                frees_live(call, &self.frame).unwrap_or_else(|| !self.has_failed(scope))
            }
            Op::Loop(..) | Op::Fill(_) => true,
            _ => !self.has_failed(scope),
        };
        if runs && let Err(failure) = self.carry_out(scope, op) {
            self.failures.push(failure.clone());
            self.executed.failures[scope.0].get_or_insert(failure);
        }
    }

    fn carry_out(&mut self, scope: Scope, op: &Op) -> Called<()> {
        match *op {
            // SAFETY: lowering gives a call only what its scope, or one that this needs, has made.
            Op::Call(ref call) => unsafe { self.frame.make(self.api, call)? },
            Op::Status(ref call, slot, allowed) => {
                // SAFETY: as above.
                self.frame.words[slot.index as usize] =
                    match unsafe { self.frame.make(self.api, call) } {
                        Err(Failure::Error { code, .. }) if code == allowed => code.into(),
                        other => other.map(|()| code::SUCCESS.into())?,
                    };
            }
            Op::Keep(Kept::Pinned, first) => {
                let addresses = [self.host.start.expose_provenance() as u64, self.host.mapped];
                self.frame.words[first.index as usize..][..2].copy_from_slice(&addresses);
            }
            Op::Keep(ref kept, first) => self
                .keeper
                .lend(kept, &mut self.frame.words[first.index as usize..])?,
            Op::Needs(other) => self.executed.failures[other.0]
                .clone()
                .map_or(Ok(()), Err)?,
            Op::Fill(buffer) => self.fill(scope, buffer),
            Op::Pageable(slot, bytes) => {
                let memory = self.pageable.push_mut(vec![0; bytes]);
                self.frame.words[slot.index as usize] =
                    memory.as_mut_ptr().expose_provenance() as u64;
            }
            Op::HostCopy { to, from, bytes } => {
                let [to, from] = [to, from].map(|it| {
                    std::ptr::with_exposed_provenance_mut::<u8>(self.frame.value(it) as usize)
                });
                // SAFETY: both are host memory of the list, which no queued copy is using.
                unsafe { to.copy_from(from, bytes) };
            }
            Op::Compute(slot, ref formula) => {
                let impossible = || Failure::Unsupported {
                    reason: "the driver asks for a size or an alignment that no memory can have"
                        .into(),
                };
                self.frame.words[slot.index as usize] =
                    self.frame.evaluate(formula).ok_or_else(impossible)?;
            }
            Op::Assume(ref it) => {
                let holds = |&(member, value): &(&Field, Value)| {
                    self.frame.member(it.got, member) == value.offset
                };
                if !it.members.iter().all(holds) {
                    let reason = it.otherwise.into();
                    return Err(Failure::Unsupported { reason });
                }
            }
            Op::Loop(times, ref ops) => {
                for counter in 0..times {
                    self.frame.counter = counter;
                    ops.iter().for_each(|op| self.step(scope, op));
                }
            }
            Op::Readback(ref check) => self.read_back(scope, check),
            Op::LeakCheck(free, iterations) => self.check_for_leak(free, iterations)?,
            Op::Heading(_) | Op::Results(_) | Op::Dump(_) => {}
        }
        Ok(())
    }

    fn fill(&mut self, scope: Scope, buffer: usize) {
        let buffer = &self.list.buffers[buffer];
        let Contents::Words(ref words, copies) = buffer.contents else {
            return;
        };
        // SAFETY: the buffer lies in the host memory, and no call has been given it yet.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut(self.host.start.add(buffer.at), buffer.bytes) };
        if self.has_failed(scope) {
            return bytes.fill(0);
        }
        let mut rest = bytes.as_chunks_mut().0.iter_mut();
        let mut put = |word: u64| {
            rest.next()
                .into_iter()
                .for_each(|to| *to = (word as u32).to_le_bytes())
        };
        for counter in 0..copies {
            self.frame.counter = counter;
            for word in words {
                match *word {
                    Word::Number(number) => put(number.into()),
                    Word::Halves(value) => [0, 32]
                        .into_iter()
                        .for_each(|shift| put(self.frame.value(value) >> shift)),
                    Word::Quotient(value, divisor) => {
                        put(self.frame.value(value) / u64::from(divisor))
                    }
                }
            }
        }
    }

    fn read_back(&mut self, scope: Scope, check: &FieldCheck) {
        let (slot, member) = check.got;
        let whole = if check.set.slot.is_some() { 8 } else { 4 };
        let (offset, bytes) = member.map_or((0, whole), |field| (field.offset, field.kind.bytes()));
        let (set, got) = (
            self.frame.value(check.set),
            self.frame.read(slot, offset, bytes),
        );
        let observation = &mut self.executed.observations[self.list.scopes[scope.0]];
        observation.fields_read += 1;
        observation.readbacks.extend((set != got).then(|| Readback {
            binding: check.binding,
            step: check.step,
            field: check.name.clone(),
            set,
            got,
        }));
    }

    /// A loss counts only if it doubles as the rounds do.
    fn check_for_leak(&self, free: Slot, iterations: u32) -> Called<()> {
        let free = &self.frame.words[free.index as usize..];
        let losses = [0, 1, 2].map(|round| free[round].saturating_sub(free[round + 1]));
        let doubles =
            |pair: &[u64]| pair[0] > 0 && (3 * pair[0]..=5 * pair[0]).contains(&(2 * pair[1]));
        match losses.windows(2).all(doubles) {
            true => Err(Failure::Leak {
                iterations,
                bytes: losses.iter().sum(),
            }),
            false => Ok(()),
        }
    }
}
