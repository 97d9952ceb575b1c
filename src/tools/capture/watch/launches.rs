//! What can be wrong with the objects that reach a launch.

use super::{
    deviations,
    kernels::{Evidence, Kernel},
    memory::Reader,
    order::Order,
    process::{Object, Process},
};
use crate::{
    case::{Binding, Limits, Resource},
    explain::diagnose::spell,
    tools::capture::{
        journal::{Call, Handle, Launch, Timing},
        log::Word,
        problem::{Kind, Problem},
    },
};

/// Such as `launch 2 (blur)`.
fn spelled(launch: &Launch, kernel: &Kernel) -> String {
    match (launch.function, &*kernel.name) {
        (0, _) => format!("launch {} (a graph)", launch.number),
        (_, "") => format!("launch {}", launch.number),
        (_, name) => format!("launch {} ({name})", launch.number),
    }
}

impl Object {
    fn spelled(&self) -> String {
        match &self.case {
            Some(case) => format!(
                "a texture object on {}",
                spell::layout(&case.textures[0].layout)
            ),
            None => if self.is_surface {
                "a surface object"
            } else {
                "a texture object"
            }
            .into(),
        }
    }

    /// The call that destroyed the object or its memory, and how to say that.
    fn loss(&self) -> Option<(String, &'static str)> {
        let of_memory = || {
            Some((
                self.place.as_ref()?.memory.borrow().released_by.clone()?,
                "released its memory",
            ))
        };
        self.destroyed_by
            .clone()
            .map(|call| (call, "destroyed it"))
            .or_else(of_memory)
    }

    fn used_after_loss(&self, word: &Word, evidence: Evidence, kernel: &Kernel) -> Option<Problem> {
        let (call, loss) = self.loss()?;
        // A seed has an object's type too, so the type alone proves nothing.
        let is_proven = match evidence {
            Evidence::Code => true,
            Evidence::Type if kernel.held_alive.contains(&(word.place, word.value)) => true,
            Evidence::Type if !self.was_given => false,
            Evidence::Type | Evidence::Value => return None,
        };
        let (number, is) = (
            word.place.parameter + 1,
            if is_proven {
                "is"
            } else {
                "has the type and value of"
            },
        );
        let message = format!(
            "parameter {number} of a kernel {is} {}, after {call} {loss} (OBJ-1)",
            self.spelled()
        );
        let fix = "keep the object and its memory until the last launch that reads them has ended";
        Some(Problem::new(Kind::UseAfterDestroy, &call, message, fix).warning_if(!is_proven))
    }

    fn overtakes_upload(&self, order: &Order, stream: u64) -> Option<Problem> {
        let layout = self.case.as_ref()?.textures[0].layout;
        let upload = order.racing(
            stream,
            self.place.as_ref()?,
            layout.region_bytes(&layout.level(0)),
        )?;
        let (call, from, to) = (&upload.call, order.name(upload.stream), order.name(stream));
        let message = format!(
            "{call} writes {} in {from}, and no call orders that before a kernel in {to} that is given it",
            self.spelled()
        );
        let fix = "record an event after the copy and make the kernel's stream wait for it, or use one stream for both";
        Some(
            Problem::new(Kind::UnorderedUpload, call, message, fix)
                .warning_if(upload.may_have_signalled),
        )
    }

    /// What is wrong with a texture's descriptors, whichever kernel reads it.
    fn first_use(&self, binds: &[Resource]) -> Vec<Problem> {
        let Some(case) = &self.case else {
            return Vec::new();
        };
        let call = &self.made_by;
        match case.misuse(&Limits::DOCUMENTED) {
            Some(misuse) => {
                let layout = spell::layout(&case.textures[0].layout);
                let message = format!(
                    "{call} accepted a texture on {layout}, although {} ({})",
                    misuse.problem, misuse.rule
                );
                vec![Problem::new(Kind::Misuse, call, message, misuse.fix).warning_if(true)]
            }
            None => deviations::of_texture(case, call, binds),
        }
    }

    /// `earlier` counts the launches before this one. Any of them may have written linear memory.
    fn may_be_read(
        &self,
        evidence: Option<Evidence>,
        earlier: u64,
        launch: impl FnOnce() -> String,
    ) {
        let (Some(case), Some(place)) = (&self.case, &self.place) else {
            return;
        };
        let is_untouched = evidence.is_some() && place.memory.borrow().launches_before == earlier;
        if place.layout().is_some() || is_untouched {
            Reader::add(place, case.textures[0].bound(0), evidence, launch);
        }
    }
}

impl Process {
    pub fn launched(&mut self, call: &Call, launch: &Launch) {
        let handle = |word: &Word| Handle {
            context: launch.context,
            value: word.value,
        };
        let mut words = launch.words.clone();
        words.retain(|word| self.objects.contains_key(&handle(word)));
        let (earlier, runs_now) = (self.launches, call.timing != Timing::InGraph);
        self.launches += 1;
        self.enqueue(call);
        let kernel = self.kernels.launch(launch, &words);
        // A handle can also reach a kernel through memory, so any launch may read a new texture.
        let mut new: Vec<_> = self
            .unlaunched
            .extract_if(|it| it.context == launch.context)
            .collect();
        new.sort_by_key(|it| it.value);
        for new in new {
            let Some(object) = self.objects.get(&new).filter(|it| it.loss().is_none()) else {
                continue;
            };
            let is_reference = object
                .case
                .as_ref()
                .is_some_and(|it| it.binding == Binding::Reference);
            object.may_be_read(is_reference.then_some(Evidence::Value), earlier, || {
                spelled(launch, kernel)
            });
            let binds = self.binds.get(&new.value).filter(|_| is_reference);
            self.problems
                .extend(object.first_use(binds.map_or(&[], |it| &it.0)));
        }
        for word in &words {
            let Some(object) = self.objects.get_mut(&handle(word)) else {
                continue;
            };
            let evidence = if object.is_ambiguous {
                Evidence::Value
            } else {
                kernel.evidence(word.place)
            };
            let problem = if object.loss().is_some() {
                object.used_after_loss(word, evidence, kernel)
            } else {
                object.was_given = true;
                if evidence == Evidence::Type {
                    kernel.held_alive.insert((word.place, word.value));
                }
                // A graph runs later, when its textures may have been written.
                if runs_now {
                    object.may_be_read(Some(evidence), earlier, || spelled(launch, kernel));
                }
                object
                    .overtakes_upload(&self.order, call.stream)
                    .filter(|_| runs_now && evidence > Evidence::Value)
            };
            self.problems
                .extend(problem.map(|it| it.at(spelled(launch, kernel))));
        }
        match launch.function {
            // A graph may record and wait for events.
            0 => self.order.all_done(),
            _ => self.order.may_signal(call.stream),
        }
    }
}
