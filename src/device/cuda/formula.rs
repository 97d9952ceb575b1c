//! Numbers that follow from what earlier calls returned, such as the size of a tile pool.

use super::call::{Field, Slot, Value};

#[derive(Clone, Debug)]
pub enum Formula {
    Value(Value),
    /// A member of a struct that a call filled in.
    Member(Slot, &'static Field),
    Sum(Box<[Self; 2]>),
    Product(Box<[Self; 2]>),
    /// The first, rounded up to a multiple of the second.
    RoundedUp(Box<[Self; 2]>),
    /// The mask that has this one bit set.
    Bit(Value),
}

impl From<usize> for Formula {
    fn from(number: usize) -> Self {
        Self::Value((number as u64).into())
    }
}

impl From<Value> for Formula {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl Formula {
    pub fn constant(&self) -> Option<u64> {
        match self {
            Self::Value(value) if value.slot.is_none() => Some(value.offset),
            _ => None,
        }
    }

    pub fn plus(self, other: impl Into<Self>) -> Self {
        match [self, other.into()] {
            [zero, other] | [other, zero] if zero.constant() == Some(0) => other,
            terms => Self::Sum(terms.into()),
        }
    }

    pub fn times(self, count: usize) -> Self {
        match count {
            0 => 0.into(),
            1 => self,
            _ => Self::Product([count.into(), self].into()),
        }
    }

    pub fn rounded_up(self, unit: impl Into<Self>) -> Self {
        match self.constant() {
            Some(0) => self,
            _ => Self::RoundedUp([self, unit.into()].into()),
        }
    }

    /// The values that it reads. A member counts as its struct.
    pub fn inputs(&self) -> Vec<Value> {
        match self {
            Self::Value(value) | Self::Bit(value) => vec![*value],
            Self::Member(slot, _) => vec![(*slot).into()],
            Self::Sum(parts) | Self::Product(parts) | Self::RoundedUp(parts) => {
                parts.iter().flat_map(Self::inputs).collect()
            }
        }
    }

    pub fn move_slots(&mut self, moved: &impl Fn(Slot) -> Slot) {
        match self {
            Self::Value(value) | Self::Bit(value) => value.slot = value.slot.map(moved),
            Self::Member(slot, _) => *slot = moved(*slot),
            Self::Sum(parts) | Self::Product(parts) | Self::RoundedUp(parts) => {
                parts.iter_mut().for_each(|part| part.move_slots(moved));
            }
        }
    }
}
