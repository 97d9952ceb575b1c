//! The lines that check a result.

use super::{
    line::{Form, Line},
    listing::{Language, Listing, Printed},
    text::{self, code_name},
};
use crate::{
    case::{Binding, Float},
    device::cuda::call::{Field, Kind, Slot, Value},
    explain::export::{
        element::Element,
        expectation::{Allowed, Expectation, spell_field},
        script::{Check, Claim, Parts},
    },
    text::only_if,
};

const EXPECT: &str = "expect($, $, $, $);";
const EXPECT_CODE: &str = "expect_code($, $);";
pub const RETURN: &str = "return $;";
const MOST_INLINED: usize = 2;

/// The members that the descriptors of the runtime API share with the driver's.
#[rustfmt::skip]
const RUNTIME_MEMBERS: [&str; 14] = [
    "addressMode", "filterMode", "borderColor", "maxAnisotropy", "mipmap", "minMipmap", "maxMipmap",
    "width", "height", "depth", "first", "last", "pitchInBytes", "sizeInBytes",
];

impl Listing<'_> {
    pub fn check(&mut self, check: &Check) -> Printed {
        let has_both = self.script.checks().any(|it| it.binding != check.binding);
        let through = match check.binding {
            Binding::Reference => only_if(has_both, ", through a reference"),
            _ => only_if(has_both, ", through an object"),
        };
        match check.claim {
            Claim::Value(parts, ref expected) => {
                self.for_each_part(parts, expected.element, |listing, start| {
                    let index = format!("{start}{}", expected.byte / expected.element.bytes());
                    let got = format!("{}[{index}]", listing.name(parts.buffer));
                    let [what, right] = [expected.what.clone() + &through, expected.expected()]
                        .map(|it| text::string(&it));
                    listing.put(EXPECT, [condition(expected, &got), what, right, got]);
                })
            }
            Claim::Steady(parts) => {
                let first = format!("first_of_step{}", check.step);
                if self.first_results.insert(check.step) {
                    let text = format!("uint32_t *{first} = NULL;");
                    self.top
                        .push(Line::of(Form::Declaration(text, first.clone()), []));
                }
                self.for_each_part(parts, Element::U32, |listing, start| {
                    let name = listing.name(parts.buffer);
                    let words = format!("{name} + {start}").trim_end_matches(" + ").into();
                    listing.put(
                        format!("compare($, &{first}, $);"),
                        [words, (parts.bytes / 4).to_string()],
                    );
                });
            }
            Claim::Field {
                ref name, set, got, ..
            } => self.field(&(name.clone() + &through), set, got)?,
            Claim::NoLeak(free) => {
                let name = self.name(free);
                self.put(format!("expect_no_leak({name});"), []);
            }
        }
        Ok(())
    }

    /// `print` gets the text that goes before an index into the first part.
    fn for_each_part(
        &mut self,
        parts: Parts,
        element: Element,
        print: impl FnOnce(&mut Self, &str),
    ) {
        if parts.count == 1 {
            return print(self, "");
        }
        // Checks of one buffer that follow each other share their loop.
        match self.last_check_loop == Some((parts.buffer, self.lines.len())) {
            true => drop(self.lines.pop()),
            false => self.put(
                "for (size_t i = 0; i < $; i++) {",
                [parts.count.to_string()],
            ),
        }
        print(self, &format!("{} * i + ", parts.bytes / element.bytes()));
        self.put("}", []);
        self.last_check_loop = Some((parts.buffer, self.lines.len()));
    }

    fn field(
        &mut self,
        name: &str,
        set: Value,
        (slot, member): (Slot, Option<&'static Field>),
    ) -> Printed {
        let is_code = name.starts_with("cu");
        let last = |it: &Field| it.name.rsplit('.').next().unwrap_or_default();
        let is_shared = member.is_some_and(|it| {
            RUNTIME_MEMBERS
                .iter()
                .any(|known| last(it).starts_with(known))
        });
        if self.language == Language::Cuda && !is_shared && !is_code {
            return Ok(());
        }
        let got = self.member(slot, member);
        if is_code {
            let right = match self.language {
                Language::C => code_name(set.offset as u32),
                Language::Cuda => "cudaErrorInvalidValue".into(),
            };
            self.put(EXPECT_CODE, [got, right]);
            return Ok(());
        }
        let kind = member.map_or(Kind::Count, |it| it.kind);
        let (what, right) = (
            text::string(name),
            text::string(&spell_field(kind, set.offset)),
        );
        let value = f32::from_bits(set.offset as u32);
        let values = match (kind, set.slot) {
            (_, Some(_)) => {
                let given = self.value(set);
                let right = text::string(&given);
                [
                    format!("(uint64_t){got} == (uint64_t)({given})"),
                    what,
                    right,
                    format!("(uint64_t){got}"),
                ]
            }
            (Kind::Float, _) if value.is_normal() => [
                format!("{got} == {}", self.number(kind, set)),
                what,
                right,
                got,
            ],
            (Kind::Float, _) => [
                format!("bits_of({got}) == {}", text::word(set.offset as u32)),
                what,
                right,
                got,
            ],
            _ if self.language == Language::Cuda => {
                [format!("{got} == {}", set.offset), what, right, got]
            }
            _ => [
                format!("{got} == {}", self.number(kind, set).replace(" | ", " + ")),
                what,
                right,
                got,
            ],
        };
        self.put(EXPECT, values);
        Ok(())
    }
}

/// Compares numbers where that tells right from wrong, and bits otherwise.
fn condition(expected: &Expectation, got: &str) -> String {
    let element = expected.element;
    let bits = match element {
        Element::Float => format!("bits_of({got})"),
        Element::Signed(bytes) => format!("(uint{}_t){got}", 8 * bytes),
        Element::Unsigned(_) => got.into(),
    };
    let ranges = match &expected.allowed {
        Allowed::Ranges(ranges) => ranges,
        Allowed::Fields(all) => {
            let each = all.iter().map(|it| {
                format!(
                    "({bits} & {:#x}u) - {:#x}u <= {:#x}u",
                    it.mask,
                    it.least,
                    it.most.wrapping_sub(it.least)
                )
            });
            return each.collect::<Vec<_>>().join(" && ");
        }
    };
    let value = |bits: u32| element.value(bits);
    let is_numeric = |&[first, last]: &[u32; 2]| {
        let has_one_sign = value(first).is_sign_negative() == value(last).is_sign_negative();
        value(first).is_finite() && value(last).is_finite() && has_one_sign
    };
    // As numbers the two zeros are equal.
    let hides_sign = element == Element::Float
        && expected
            .observed
            .is_some_and(|it| value(it) == 0.0 && expected.admits(it ^ 1 << 31));
    let as_numbers = ranges.iter().all(is_numeric) && !hides_sign;
    let (got, literal): (_, &dyn Fn(u32) -> String) = match element {
        _ if !as_numbers => (&bits[..], &text::word),
        Element::Float => (got, &|it| text::float(Float(it))),
        Element::Signed(_) => (got, &|it| text::signed(value(it) as i32 as u32)),
        Element::Unsigned(_) => (got, &text::word),
    };
    let has_zero = as_numbers && element == Element::Float && ranges.contains(&[0, 0]);
    let ranges: Vec<_> = ranges
        .iter()
        .filter(|&&it| !(has_zero && it == [1 << 31; 2]))
        .collect();
    let test = |&&[first, last]: &&[u32; 2]| {
        let [low, high] = if as_numbers && value(first) > value(last) {
            [last, first]
        } else {
            [first, last]
        };
        let between = format!("{got} >= {} && {got} <= {}", literal(low), literal(high));
        match ranges.len() {
            _ if first == last => format!("{got} == {}", literal(first)),
            1 => between,
            _ => format!("({between})"),
        }
    };
    ranges.iter().map(test).collect::<Vec<_>>().join(" || ")
}

/// A body that ends in its one or two checks prints them and returns by itself, with no helper.
pub fn inline_checks(lines: &mut Vec<Line>) {
    let template = |line: &Line| match &line.form {
        Form::Statement(text, _) => text.clone(),
        _ => String::new(),
    };
    let is_check = |line: &&Line| [EXPECT, EXPECT_CODE].contains(&&*template(line));
    let count = lines.iter().rev().take_while(is_check).count();
    let (others, last) = lines.split_at(lines.len() - count);
    if !(1..=MOST_INLINED).contains(&count) || others.iter().any(Line::is_check) {
        return;
    }
    let (mut printed, mut failures) = (Vec::new(), Vec::new());
    for line in last {
        let values: Vec<_> = line
            .values
            .iter()
            .filter_map(|it| it.test.as_deref())
            .collect();
        let (template, format, got, condition) = match values[..] {
            [condition, what, right, got] => {
                let [what, right] = [what, right].map(|it| it.trim_matches('"').replace('%', "%%"));
                let format = format!("\"{what}: expected {right}, observed %.10g\\n\"");
                ("printf($, (double)$);", format, got, condition.to_owned())
            }
            _ => {
                let (got, right) = (values[0], values[1]);
                let format = format!("\"the call's code: expected {right}, observed %s\\n\"");
                (
                    "printf($, name_of($));",
                    format,
                    got,
                    format!("{got} == {right}"),
                )
            }
        };
        printed.push(Line::of(
            Form::Statement(template.into(), None),
            [format, got.into()],
        ));
        failures.push(match condition.contains(['|', '<', '>']) {
            true => format!("!({condition})"),
            false => condition.replace(" == ", " != "),
        });
    }
    printed.push(Line::of(
        Form::Statement(RETURN.into(), None),
        [failures.join(" || ")],
    ));
    lines.splice(lines.len() - count.., printed);
}
