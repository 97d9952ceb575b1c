//! What a person says that their own program returned. texfuzz saw none of it.

use super::{Case, Fetch, Float, Form, Kernel, Launch, Op, Points, Step};
use crate::text::count;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// `%g` and C++ streams print this many digits, and then drop the zeros at the end.
const USUAL_DIGITS: i32 = 6;

/// A number as a program printed it. Its digits tell how precise it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printed(String);

impl FromStr for Printed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().replace('\u{2212}', "-").to_ascii_lowercase();
        let literal = text.strip_suffix('f').map(|digits| Self(digits.into()));
        let mut readings = [Self(text.clone())].into_iter().chain(literal);
        let number = readings.find(|it| it.bits().is_some() || it.0.parse::<f64>().is_ok());
        number.ok_or(format!(
            "\"{text}\" is no number such as 0.196078, 1e-3 or the bits 0x3f800000"
        ))
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Printed {
    /// Numbers with commas or spaces between them, perhaps in brackets.
    pub fn list(text: &str) -> Result<Vec<Self>, String> {
        let parts = text.split(|c: char| c.is_whitespace() || ",()[]{}".contains(c));
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        match parts.is_empty() {
            true => Err("there is no number in it".into()),
            false => parts.into_iter().map(str::parse).collect(),
        }
    }

    pub fn of_bits(word: u32) -> Self {
        Self(format!("{word:#010x}"))
    }

    /// The word, if it was given in hex.
    pub fn bits(&self) -> Option<u32> {
        u32::from_str_radix(self.0.strip_prefix("0x")?, 16).ok()
    }

    /// Bits stand for a float.
    pub fn value(&self) -> f64 {
        let of_bits = self.bits().map(|bits| f32::from_bits(bits).into());
        of_bits.or(self.0.parse().ok()).unwrap_or(f64::NAN)
    }

    /// How far from it a value may lie and still print this way. Without a decimal point, it is
    /// taken to have lost its zeros, so that 0 and 1 do not stand for everything near them.
    pub fn slack(&self) -> f64 {
        let value = self.value();
        if value == 0.0 && !self.0.contains('.') || !value.is_finite() {
            return 0.0;
        }
        // Bits may be those of the float nearest to a printed number, which has few digits then.
        let text = (self.bits()).map_or(self.0.clone(), |_| format!("{:e}", value as f32));
        let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let decimals = digits.split_once('.').map(|(_, decimals)| decimals.len());
        let exponent = exponent.parse::<f64>().unwrap_or(0.0);
        let last_place = exponent - decimals.unwrap_or(0) as f64;
        let usual = value.abs().log10().floor() + f64::from(1 - USUAL_DIGITS);
        0.5 * 10f64.powf(match (decimals, self.bits()) {
            (Some(_), None) if value != 0.0 || !text.contains('e') => last_place,
            _ => last_place.min(usual),
        })
    }

    /// Whether a value would print this way.
    pub fn shows(&self, value: f64) -> bool {
        let own = self.value();
        let is_near = (own - value).abs() <= self.slack() * (1.0 + 1e-9);
        // Some languages print just enough digits to tell one float from the next.
        is_near || f64::from(own as f32) == value || own.is_nan() && value.is_nan()
    }

    fn integer(&self, what: &str) -> Result<u32, String> {
        let value = self.value();
        let fits = value.fract() == 0.0 && f64::from(value as i32) == value;
        let whole = fits.then_some((value as i32).cast_unsigned());
        (self.bits().or(whole)).ok_or(format!("{what} is a whole number, and {self} is not"))
    }

    fn float(&self) -> Float {
        let decimal = || Float::new(self.0.parse().unwrap_or(f32::NAN));
        self.bits().map_or_else(decimal, Float)
    }
}

/// A file's `[reported]` table, or the flags of `explain`. An empty list was not given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reported {
    /// The operands in the order of CUDA's functions: coordinates, then layer, then level.
    pub at: Vec<Printed>,
    pub got: Vec<Printed>,
    pub expected: Vec<Printed>,
}

impl Reported {
    /// With another's entries where this has none.
    pub fn or(self, other: Self) -> Self {
        // Values belong to their place.
        if !self.at.is_empty() && !other.at.is_empty() && self.at != other.at {
            return self;
        }
        let either = |own: Vec<_>, other| if own.is_empty() { other } else { own };
        Self {
            at: either(self.at, other.at),
            got: either(self.got, other.got),
            expected: either(self.expected, other.expected),
        }
    }

    /// The case cut down to the one fetch that is reported, made at its last launch.
    pub fn focus(&self, case: &Case) -> Result<Case, String> {
        let fetch =
            (case.fetches.first()).ok_or("the case has no fetch that could give these values")?;
        let texture = &case.textures[fetch.textures[0]];
        let words = self.got.len().max(self.expected.len());
        let is_single = texture.layout.viewed_format(texture.view).1 == 1;
        if words > 4 || words == 2 && is_single && fetch.instruction.op != Op::Gather {
            return Err(format!(
                "{words} values are given, and a fetch of this texture returns {}; a decimal point is a full stop",
                if is_single { "1 or 4" } else { "up to 4" }
            ));
        }
        let points: usize = case.fetches.iter().map(Fetch::point_count).sum();
        if self.at.is_empty() && points > 1 {
            return Err(format!(
                "the case has {points} points; say which is meant with --at, or with `at` in [reported]"
            ));
        }
        let last = case.fetch_steps().last();
        let steps = case.steps.iter().enumerate();
        let steps = steps.filter(|&(index, step)| *step != Step::Fetch || Some(index) == last);
        let focused = Case {
            fetches: vec![Fetch {
                textures: vec![fetch.textures[0]],
                used: fetch.used.max(words as u32),
                form: Form::default(),
                points: self.place(case, fetch)?,
                instruction: fetch.instruction,
            }],
            kernel: Kernel::default(),
            launch: Launch::default(),
            steps: steps.map(|(_, step)| step.clone()).collect(),
            ..case.clone()
        };
        focused.validate().map_err(|invalid| invalid.cause)?;
        Ok(focused)
    }

    /// The operands that are not given stay those of the fetch's first point.
    fn place(&self, case: &Case, fetch: &Fetch) -> Result<Points, String> {
        let (op, shape, mut point) = (fetch.instruction.op, case.shape_of(fetch), fetch.point(0));
        let (least, given) = (shape.coordinates(), self.at.len());
        let mut names = ["x", "y", "z"][..least].to_vec();
        names.extend(shape.is_layered().then_some("layer"));
        names.extend((op == Op::Level).then_some("level"));
        if given > 0 && !(least..=names.len()).contains(&given) {
            return Err(format!(
                "this {shape} fetch is at {}, and the place has {}",
                names.join(","),
                count(given, "number")
            ));
        }
        for (index, (name, number)) in names.into_iter().zip(&self.at).enumerate() {
            match name {
                "layer" => point.layer = number.integer("a layer")?,
                "level" => point.lod = number.float(),
                _ if op.takes_integers() => point.at[index] = number.integer("an index")?,
                _ => point.at[index] = number.float().0,
            }
        }
        Ok(Points::List(vec![point]))
    }
}

#[cfg(test)]
mod tests {
    use super::Printed;

    #[test]
    fn a_number_stands_for_the_values_that_print_like_it() {
        let fifth = f64::from(50f32 / 255.0);
        for (text, shown, other) in [
            ("0.196078", fifth, 0.196079),
            ("0.2", fifth, 0.14),
            ("1.960784e-01", fifth, 0.1960785),
            (" 0.19607843F", fifth, 0.19607846),
            ("0x3e48c8ac", fifth, 0.196079),
            ("0x3e48c8c9", fifth, 0.196078),
            ("35", 35.00004, 35.2),
            ("1e+06", 1_000_001.0, 1_200_000.0),
            ("0", -0.0, 1e-9),
            ("0.000000", 7e-44, 1e-6),
            ("0.000000e+00", 0.0, 7e-44),
            ("\u{2212}inf", f64::NEG_INFINITY, f64::INFINITY),
            ("-nan", f64::NAN, 0.0),
        ] {
            let printed: Printed = text.parse().unwrap();
            assert!(printed.shows(shown) && !printed.shows(other), "{text}");
        }
        assert_eq!(Printed::list("(0.5f, -1)").unwrap().len(), 2);
        assert!(Printed::list("half").is_err() && Printed::list(",").is_err());
    }
}
