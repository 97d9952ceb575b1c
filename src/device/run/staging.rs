//! A batch's lists, with their inputs and outputs. Any thread can load and read it, which leaves
//! the one that talks to the driver little else to do.

use super::execute::Executed;
use crate::{
    case::{Case, Observation, Options, Run, Words},
    device::{
        cuda::{code, function::Function},
        driver::MappedMemory,
        lower::{self, CallList, Kept, Op, Results, Target},
    },
};

#[derive(Default)]
pub struct Staging {
    /// Where a batch's lists run in place, as far as they fit.
    pub(super) pinned: Option<MappedMemory>,
    pub(super) lists: Vec<Loaded>,
    /// The calls that the lists do without.
    pub(super) lacking: Vec<Function>,
}

pub(super) struct Loaded {
    pub list: CallList,
    /// Its buffers, unless they are in the pinned memory, from `start` on.
    pub pageable: Option<Vec<u8>>,
    pub start: usize,
    pub executed: Option<Executed>,
}

impl Staging {
    /// Replaces the contents with a batch of valid cases.
    pub fn load(&mut self, cases: &[Case], target: &Target) {
        let room = self
            .pinned
            .as_ref()
            .map_or(lower::STAGING_BYTES, MappedMemory::size);
        self.lacking.clone_from(&target.lacking);
        self.load_lists(cases, lower::lists(cases, Options::default(), target, room));
    }

    /// The modules that its lists load.
    pub fn modules(&self) -> impl Iterator<Item = Kept> {
        let ops = self.lists.iter().flat_map(|loaded| &loaded.list.ops);
        ops.filter_map(|(_, op)| match op {
            Op::Keep(kept, _) if kept.is_module() => Some(kept.clone()),
            _ => None,
        })
    }

    pub(super) fn load_lists(&mut self, mut cases: &[Case], lists: Vec<CallList>) {
        let mut used = 0;
        let load = |list: CallList| {
            let (start, end) = (used, used + list.host_bytes);
            let room = self
                .pinned
                .as_mut()
                .filter(|it| list.pinned && end <= it.size());
            let in_place = room.map(|it| &mut it.first_bytes(end)[start..]);
            if in_place.is_some() {
                used = end.next_multiple_of(lower::ALIGNMENT);
            }
            let mut pageable = in_place.is_none().then(|| vec![0; list.host_bytes]);
            list.fill(
                cases,
                in_place.or(pageable.as_deref_mut()).unwrap_or_default(),
            );
            cases = &cases[list.cases.len()..];
            Loaded {
                list,
                pageable,
                start,
                executed: None,
            }
        };
        self.lists = lists.into_iter().map(load).collect();
    }

    /// What each case showed, once the batch has run.
    pub fn read(&mut self, cases: &[Case]) -> Vec<Observation> {
        let mut all = Vec::with_capacity(cases.len());
        for Loaded {
            list,
            pageable,
            start,
            executed,
        } in self.lists.drain(..)
        {
            let host = match (&pageable, &mut self.pinned) {
                (None, Some(pinned)) => &pinned.first_bytes(start + list.host_bytes)[start..],
                (bytes, _) => bytes.as_deref().unwrap_or_default(),
            };
            let executed = executed.expect("a batch is read after it has run");
            all.extend(observations(&list, &cases[all.len()..], host, executed));
        }
        all
    }
}

fn observations(
    list: &CallList,
    cases: &[Case],
    host: &[u8],
    executed: Executed,
) -> Vec<Observation> {
    let Executed {
        mut failures,
        mut observations,
    } = executed;
    for (scope, op) in &list.ops {
        if let (
            &Op::Dump(Results {
                buffer,
                binding,
                step,
            }),
            None,
        ) = (op, &failures[scope.0])
        {
            let bytes = &host[list.buffers[buffer].at..][..list.buffers[buffer].bytes];
            let words = Words::All(bytemuck::pod_collect_to_vec(bytes));
            observations[list.scopes[scope.0]].dumps.push(Run {
                binding,
                step,
                words,
            });
        }
        if let (
            &Op::Results(Results {
                buffer,
                binding,
                step,
            }),
            None,
        ) = (op, &failures[scope.0])
        {
            let (case, buffer) = (list.scopes[scope.0], &list.buffers[buffer]);
            let repeats = host[buffer.at..][..buffer.bytes]
                .chunks(buffer.bytes / cases[case].launch.repeats as usize);
            let run = |bytes| Run {
                binding,
                step,
                words: Words::All(bytemuck::pod_collect_to_vec(bytes)),
            };
            observations[case].runs.extend(repeats.map(run));
        }
    }
    for (seen, lowered) in observations.iter_mut().zip(&list.cases) {
        let mut passes = lowered.passes.iter().enumerate();
        match passes.find_map(|(index, &(binding, scope))| {
            Some((index, binding, failures[scope.0].take()?))
        }) {
            // "Both" asks for references only where there are any. Trouble is no sign of that.
            Some((1.., binding, failure))
                if code::could_not_check(&failure) && !code::is_trouble(&failure) =>
            {
                for runs in [&mut seen.runs, &mut seen.dumps] {
                    runs.retain(|run| run.binding != binding);
                }
            }
            Some((.., failure)) => seen.failure = Some(failure),
            None => seen.failure.clone_from(&lowered.withheld),
        }
    }
    observations
}
