//! The lines that work with what the driver has returned: sizes, offsets, and assumptions about them.

use super::listing::Listing;
use crate::device::{
    cuda::{call::Slot, formula::Formula},
    lower::Assumption,
};

impl Listing<'_> {
    pub fn compute(&mut self, slot: Slot, formula: &Formula) {
        let (name, formula) = (self.slot(slot), self.formula(formula));
        // After a refusal there may be an alignment of 0 to divide by.
        let unless = self.guard().map(|flag| format!("if (!{flag}) "));
        self.put(
            format!("{}{name} = $;", unless.unwrap_or_default()),
            [formula],
        );
    }

    fn formula(&mut self, formula: &Formula) -> String {
        match formula {
            Formula::Value(value) => self.value(*value),
            Formula::Member(slot, member) => self.member(*slot, Some(member)),
            Formula::Bit(bit) => format!("1u << {}", self.value(*bit)),
            Formula::Sum(terms) => terms.each_ref().map(|it| self.formula(it)).join(" + "),
            Formula::Product(factors) => factors.each_ref().map(|it| self.formula(it)).join(" * "),
            Formula::RoundedUp(parts) => {
                let [number, unit] = parts.each_ref().map(|it| self.formula(it));
                let most = parts[1].constant().map(|unit| (unit - 1).to_string());
                let most = most.unwrap_or(format!("{unit} - 1"));
                format!("({number} + {most}) / {unit} * {unit}")
            }
        }
    }

    pub fn assume(&mut self, assumption: &Assumption) {
        let members = assumption.members.iter();
        let holds = members.map(|it| format!("{} == $", self.member(assumption.got, Some(it.0))));
        let holds = holds.collect::<Vec<_>>().join(" && ");
        let template = match self.guard() {
            Some(flag) => format!("{flag} |= !({holds});"),
            None => format!("ASSUME({holds});"),
        };
        let values = assumption.members.iter().map(|it| it.1.offset.to_string());
        self.put(template, values);
    }
}
