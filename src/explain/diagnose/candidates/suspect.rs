//! One way in which a person's program may differ from their case, and the list that gathers them.

use super::list::Candidate;
use crate::{
    case::{Point, Sampler, Setting},
    explain::diagnose::spell::{Number, series},
    model::hopper::Unit,
};
use std::rc::Rc;

/// What a program makes of a result word before it prints it.
pub type Print = Rc<dyn Fn(Number, u32) -> f64>;

pub struct Suspect {
    /// Of suspects of one kind, only the first that fits is worth naming.
    pub kind: &'static str,
    /// Its name says what the program does.
    pub fetch: Candidate,
    /// What makes such a program return the case's value.
    pub fix: String,
    /// What makes a program like the case return this value, if anyone would want that.
    pub recipe: Option<String>,
    /// The settings that differ from the case's, if nothing else does.
    pub settings: Vec<Setting>,
    pub(super) print: Option<Print>,
}

impl Suspect {
    /// The words that the fetch returns, and the numbers that the program prints for them.
    pub fn result(&self, point: Point) -> [(Option<u32>, f64); 4] {
        let Candidate { instruction, .. } = self.fetch;
        let number = Number::fetched_by(&instruction);
        let words = Unit::new(self.fetch.source(), instruction).fetch(&self.fetch.moved(point));
        words.map(|word| match &self.print {
            Some(print) => (None, print(number, word)),
            None => (Some(word), number.value(word)),
        })
    }
}

pub struct Suspects {
    pub unchanged: Candidate,
    pub all: Vec<Suspect>,
}

impl Suspects {
    pub fn add(
        &mut self,
        kind: &'static str,
        name: impl Into<String>,
        fix: impl Into<String>,
    ) -> &mut Suspect {
        self.all.push_mut(Suspect {
            kind,
            fetch: Candidate {
                name: name.into(),
                ..self.unchanged.clone()
            },
            fix: fix.into(),
            recipe: None,
            settings: Vec::new(),
            print: None,
        })
    }

    /// `remark` goes after the fields that differ.
    pub fn sampler(&mut self, kind: &'static str, sampler: Sampler, remark: &str) {
        let old = self.unchanged.bound;
        if sampler == old.sampler {
            return;
        }
        let fields = series(sampler.assignments_from(&old.sampler));
        let fix = series(old.sampler.assignments_from(&sampler));
        let name = format!("it has {fields}{remark}");
        let it = self.add(kind, name, format!("set {fix} in the program"));
        it.recipe = Some(format!("set {fields}"));
        it.settings = sampler.unlike(old.sampler).collect();
        it.fetch.bound.sampler = sampler;
        if it.fetch.bound.result() != old.result() {
            it.fetch.instruction.result = it.fetch.bound.result();
        }
    }

    pub fn set(&mut self, setting: Setting, remark: &str) {
        let sampler = self.unchanged.bound.sampler.with(setting);
        self.sampler(setting.key(), sampler, remark);
    }
}
