//! Makes a call that was written down, with the handles that earlier ones returned.
#![allow(unsafe_code)]

use super::api::{Api, Called};
use crate::device::cuda::{
    call::{Argument, Field, Kind, Slot, Value},
    formula::Formula,
    function::Call,
};

/// The slots of some calls.
pub struct Frame {
    pub words: Vec<u64>,
    /// Whether a slot holds a handle that was made and not yet freed.
    pub live: Vec<bool>,
    /// Of the loop that is running.
    pub counter: u32,
}

impl Frame {
    pub fn new(slots: usize) -> Self {
        Self {
            words: vec![0; slots],
            live: vec![false; slots],
            counter: 0,
        }
    }

    pub fn index(&self, slot: Slot) -> usize {
        (slot.index + if slot.counted { self.counter } else { 0 }) as usize
    }

    pub fn value(&self, value: Value) -> u64 {
        let base = value.slot.map_or(0, |slot| self.words[self.index(slot)]);
        base + value.offset + value.stride * u64::from(self.counter)
    }

    /// So many bytes from `offset` bytes into a variable on.
    pub fn read(&self, slot: Slot, offset: usize, bytes: usize) -> u64 {
        let variable: &[u8] = bytemuck::cast_slice(&self.words[slot.index as usize..]);
        let mut word = [0; 8];
        word[..bytes].copy_from_slice(&variable[offset..][..bytes]);
        u64::from_le_bytes(word)
    }

    pub fn member(&self, slot: Slot, member: &Field) -> u64 {
        self.read(slot, member.offset, member.kind.bytes())
    }

    /// Gives nothing if a driver has returned numbers that overflow, or an alignment of 0.
    pub fn evaluate(&self, formula: &Formula) -> Option<u64> {
        let both = |[one, other]: &[Formula; 2]| self.evaluate(one).zip(self.evaluate(other));
        match formula {
            Formula::Value(value) => Some(self.value(*value)),
            Formula::Member(slot, member) => Some(self.member(*slot, member)),
            Formula::Sum(parts) => both(parts).and_then(|(one, other)| one.checked_add(other)),
            Formula::Product(parts) => both(parts).and_then(|(one, other)| one.checked_mul(other)),
            Formula::RoundedUp(parts) => {
                both(parts).and_then(|(number, unit)| number.checked_next_multiple_of(unit))
            }
            Formula::Bit(bit) => 1u32.checked_shl(self.value(*bit) as u32).map(u64::from),
        }
    }

    /// Aligned memory that holds each value at its offset.
    fn lay_out(
        &self,
        bytes: usize,
        values: impl Iterator<Item = (usize, Kind, Value)>,
    ) -> Vec<u64> {
        let mut words = vec![0; bytes.div_ceil(8)];
        for (offset, kind, value) in values {
            let value = self.value(value).to_le_bytes();
            bytemuck::cast_slice_mut(&mut words)[offset..][..kind.bytes()]
                .copy_from_slice(&value[..kind.bytes()]);
        }
        words
    }

    /// # Safety
    /// As CUDA documents for the call, given what the slots hold. A result must fit in the slots.
    pub unsafe fn make(&mut self, api: &Api, call: &Call) -> Called<()> {
        let (mut words, mut pointees) = ([0; 11], Vec::new());
        let mut point_to = |mut pointee: Vec<u64>| {
            let address = pointee.as_mut_ptr().expose_provenance() as u64;
            pointees.push(pointee);
            address
        };
        for (word, argument) in words.iter_mut().zip(&call.arguments) {
            *word = match argument {
                Argument::Number(_, value) => self.value(*value),
                Argument::Result(slot, member) => {
                    let offset = 8 * self.index(*slot) + member.map_or(0, |field| field.offset);
                    (self.words.as_mut_ptr().expose_provenance() + offset) as u64
                }
                Argument::Freed(slot) => {
                    let index = self.index(*slot);
                    self.live[index] = false;
                    self.words[index]
                }
                Argument::SizeOfText(bytes) => *bytes as u64,
                Argument::Null => 0,
                Argument::Text(text) => {
                    let mut ended = vec![0; text.len() / 8 + 1];
                    bytemuck::cast_slice_mut(&mut ended)[..text.len()]
                        .copy_from_slice(text.as_bytes());
                    point_to(ended)
                }
                Argument::Struct(_) | Argument::Structs(_) => {
                    let all = argument.structs();
                    let members = all.iter().enumerate().flat_map(|(index, it)| {
                        let fields = it.fields.iter();
                        fields.map(move |&(field, value)| {
                            (index * it.bytes + field.offset, field.kind, value)
                        })
                    });
                    point_to(self.lay_out(all.iter().map(|it| it.bytes).sum(), members))
                }
                Argument::Array(_, kind, values) => {
                    let elements = (0..)
                        .step_by(kind.bytes())
                        .zip(values)
                        .map(|(at, &value)| (at, *kind, value));
                    point_to(self.lay_out(values.len() * kind.bytes(), elements))
                }
                Argument::Parameters(values) => {
                    let first = point_to(values.iter().map(|&value| self.value(value)).collect());
                    point_to((first..).step_by(8).take(values.len()).collect())
                }
            };
        }
        // SAFETY: the caller vouches for the handles, and the pointees outlive the call.
        unsafe { api.call(call.function, &words[..call.arguments.len()])? };
        for argument in &call.arguments {
            if let Argument::Result(slot, _) = argument {
                let index = self.index(*slot);
                self.live[index] = true;
            }
        }
        Ok(())
    }
}
