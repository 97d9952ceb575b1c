//! One way in which a person's program may differ from their case, and the list that gathers them.

use super::list::Candidate;
use crate::{
    case::{Point, Sampler, Setting},
    explain::diagnose::{
        spell::{Number, joined, series},
        textbook,
    },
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

    /// The first words of that result, as a person reads them.
    pub fn spelled(&self, point: Point, width: usize) -> String {
        let number = Number::fetched_by(&self.fetch.instruction);
        let spell = |(word, value): (Option<u32>, f64)| match word {
            Some(word) => number.decimal(word),
            None if value.fract() == 0.0 => value.to_string(),
            None => format!("{:?}", value as f32),
        };
        joined(self.result(point).into_iter().take(width).map(spell))
    }

    /// What the textbook's formula gives for it, which is what a person expects of a blend.
    pub fn ideal(&self, point: Point) -> Option<[f64; 4]> {
        let Candidate { instruction, .. } = self.fetch;
        textbook::value(self.fetch.source(), instruction, &self.fetch.moved(point))
            .filter(|_| self.print.is_none())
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
