//! The sizes, positions and kinds of texture that a finding's failure needs, as its file lists them.

use super::{Format, Named, Op, Resource, Shape, named_enum};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

named_enum!(
    /// Something about a fetch that has a value, where a feature is merely present or absent.
    Dimension {
        Resource = "resource",
        Shape = "shape",
        Format = "format",
        Op = "op",
        Face = "face",
        Channels = "channels",
        Width = "width",
        Height = "height",
        Depth = "depth",
        Layers = "layers",
        Levels = "levels",
        /// The texel that the coordinate lies in, before any address mode applies.
        X = "x",
        Y = "y",
        Z = "z",
        Layer = "layer",
        /// The same position counted from the end, so that the last texel is -1.
        XFromEnd = "x-from-end",
        YFromEnd = "y-from-end",
        ZFromEnd = "z-from-end",
        LayerFromEnd = "layer-from-end",
    }
);

impl Dimension {
    /// The names of its values, which are numbered in this order. A number has none.
    pub fn choices(self) -> Vec<&'static str> {
        fn names<T: Named>() -> Vec<&'static str> {
            T::ALL.iter().map(|value| value.name()).collect()
        }
        match self {
            Self::Resource => names::<Resource>(),
            Self::Shape => names::<Shape>(),
            Self::Format => names::<Format>(),
            Self::Op => names::<Op>(),
            Self::Face => vec!["+x", "-x", "+y", "-y", "+z", "-z"],
            _ => Vec::new(),
        }
    }
}

/// A condition outside which the failure was looked for and not seen, such as `width >= 4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Need {
    pub dimension: Dimension,
    pub condition: Condition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    AtLeast(i64),
    AtMost(i64),
    /// A bit for each of the dimension's choices that the failure spares.
    NoneOf(u128),
}

impl Need {
    pub fn admits(self, value: i64) -> bool {
        match self.condition {
            Condition::AtLeast(least) => value >= least,
            Condition::AtMost(most) => value <= most,
            Condition::NoneOf(spared) => spared >> value & 1 == 0,
        }
    }

    /// The nearest condition that admits this value too.
    pub fn widen(&mut self, value: i64) {
        match &mut self.condition {
            Condition::AtLeast(least) => *least = value.min(*least),
            Condition::AtMost(most) => *most = value.max(*most),
            Condition::NoneOf(spared) => *spared &= !(1 << value),
        }
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (relation, value) = match self.condition {
            Condition::AtLeast(least) => (">=", least.to_string()),
            Condition::AtMost(most) => ("<=", most.to_string()),
            Condition::NoneOf(_) => {
                let names = |admitted: bool| -> Vec<_> {
                    let choices = self.dimension.choices().into_iter().zip(0..);
                    let chosen = choices.filter(|&(_, value)| self.admits(value) == admitted);
                    chosen.map(|(name, _)| name).collect()
                };
                match (names(true), names(false)) {
                    (admitted, spared) if admitted.len() <= spared.len() => {
                        ("=", admitted.join(", "))
                    }
                    (_, spared) => ("!=", spared.join(", ")),
                }
            }
        };
        write!(f, "{} {relation} {value}", self.dimension)
    }
}

impl FromStr for Need {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |relation| text.split_once(relation).map(|sides| (relation, sides));
        let (relation, (name, value)) = [">=", "<=", "!=", "="]
            .into_iter()
            .find_map(split)
            .ok_or("a need reads like \"width >= 4\" or \"format = u8, s8\"")?;
        let dimension = Dimension::from_name(name).ok_or_else(|| {
            let known: Vec<_> = Dimension::ALL.iter().map(|it| it.name()).collect();
            format!("a need starts with one of {}", known.join(", "))
        })?;
        let choices = dimension.choices();
        let number = || {
            let parsed = value.trim().parse();
            parsed.map_err(|_| format!("{dimension} is compared with a whole number"))
        };
        let listed = || {
            value.split(',').try_fold(0u128, |bits, name| {
                let place = choices
                    .iter()
                    .position(|it| it.eq_ignore_ascii_case(name.trim()));
                let unknown = || format!("{dimension} is one of {}", choices.join(", "));
                place.map(|place| bits | 1 << place).ok_or_else(unknown)
            })
        };
        let condition = match (relation, choices.len()) {
            (">=", 0) => Condition::AtLeast(number()?),
            ("<=", 0) => Condition::AtMost(number()?),
            ("!=", 1..) => Condition::NoneOf(listed()?),
            ("=", count @ 1..) => Condition::NoneOf(!listed()? & ((1 << count) - 1)),
            (_, 0) => return Err(format!("{dimension} takes >= or <=")),
            _ => return Err(format!("{dimension} takes = or !=")),
        };
        Ok(Self {
            dimension,
            condition,
        })
    }
}

impl From<Need> for String {
    fn from(need: Need) -> Self {
        need.to_string()
    }
}

impl TryFrom<String> for Need {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_need_reads_back_as_it_is_written_and_admits_what_it_says() {
        for (text, admitted, spared) in [
            ("width >= 4", 4, 3),
            ("x-from-end <= -2", -2, -1),
            ("face = +y, -y", 3, 4),
            ("resource != linear", 2, 1),
        ] {
            let need: Need = text.parse().unwrap();
            assert_eq!(need.to_string(), text);
            assert_eq!(text.to_uppercase().replace(' ', "").parse(), Ok(need));
            assert!(need.admits(admitted) && !need.admits(spared), "{text}");
        }
        assert!(Format::ALL.len() < 128);
    }

    #[test]
    fn a_wrong_need_is_refused_with_what_would_be_right() {
        for (text, cause) in [
            ("wide", "reads like"),
            ("girth >= 1", "starts with one of resource"),
            ("width >= 1.5", "whole number"),
            ("width = 4", "takes >= or <="),
            ("face >= 1", "takes = or !="),
            ("face = up", "one of +x, -x"),
        ] {
            assert!(text.parse::<Need>().unwrap_err().contains(cause), "{text}");
        }
    }
}
