//! The lines of a program's body, in a form that lets a test and its control share them.

use super::text::list;
use std::collections::HashSet;

/// A test and a control that differ in more statements than this are printed one after the other.
const MOST_ONE_SIDED: usize = 10;
/// Longer bodies are not compared.
const MOST_COMPARED: usize = 600;
/// The key of an array's length, of which the larger serves both sides.
pub const LENGTH: &str = "length";

/// The cast that starts an address inside a buffer.
pub const BYTES: &str = "(char *)";

/// What equal lines have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// Text with a `$` for each value, and the CUDA function that it calls, if any.
    Statement(String, Option<String>),
    /// The same for text that declares a name.
    Declaration(String, String),
    /// A struct's type and name, and the members of unions that it sets. The keys name its fields.
    Struct(String, String, Vec<String>),
    /// The start of an array's declaration, and its name. The values are its elements.
    List(String, String),
}

#[derive(Clone, Debug)]
pub struct Line {
    pub form: Form,
    pub values: Vec<Choice>,
    /// Whether the test runs it, and whether the control does.
    pub in_test: bool,
    pub in_control: bool,
    /// What a report says of it that the code does not show.
    pub note: Option<String>,
    /// Whether it declares a buffer that is used with the zeros that it starts with.
    pub stays_zero: bool,
}

/// A value in the test and in the control. A side that has none leaves it 0.
#[derive(Clone, Debug)]
pub struct Choice {
    pub key: String,
    pub test: Option<String>,
    pub control: Option<String>,
}

impl Choice {
    fn code(&self) -> String {
        let [test, control] = [&self.test, &self.control].map(|it| it.as_deref().unwrap_or("0"));
        match self.key.as_str() {
            _ if test == control => test.into(),
            LENGTH => std::cmp::max_by_key(test, control, |it| (it.len(), *it)).into(),
            // Both sides of a conditional need one type of pointer.
            _ if test.starts_with(BYTES) != control.starts_with(BYTES) => {
                let [test, control] = [test, control].map(|it| it.trim_start_matches(BYTES));
                format!("control ? {BYTES}{control} : {BYTES}{test}")
            }
            _ => format!("control ? {control} : {test}"),
        }
    }
}

impl Line {
    pub fn new(form: Form, values: impl IntoIterator<Item = (String, String)>) -> Self {
        let choice = |(key, value): (String, String)| Choice {
            key,
            test: Some(value.clone()),
            control: Some(value),
        };
        Self {
            form,
            values: values.into_iter().map(choice).collect(),
            in_test: true,
            in_control: true,
            note: None,
            stays_zero: false,
        }
    }

    /// Its values are known by their places.
    pub fn of(form: Form, values: impl IntoIterator<Item = String>) -> Self {
        Self::new(
            form,
            (0..).map(|place: usize| place.to_string()).zip(values),
        )
    }

    pub fn declared(&self) -> Option<&str> {
        match &self.form {
            Form::Statement(..) => None,
            Form::Declaration(_, name) | Form::Struct(_, name, _) | Form::List(_, name) => {
                Some(name)
            }
        }
    }

    pub fn function(&self) -> Option<&str> {
        match &self.form {
            Form::Statement(_, function) => function.as_deref(),
            _ => None,
        }
    }

    /// Whether it prints or judges a result.
    pub fn is_check(&self) -> bool {
        let starts = ["expect", "compare", "printf", "return"];
        matches!(&self.form, Form::Statement(text, _) if starts.iter().any(|it| text.starts_with(it)))
    }

    /// A control that filled a shared buffer would leave its values where the test needs zeros.
    fn is_like(&self, other: &Self) -> bool {
        (&self.form, self.stays_zero) == (&other.form, other.stays_zero)
    }

    fn joined(&self, control: &Self) -> Self {
        let of_control = |key: &str| control.values.iter().find(|it| it.key == key);
        let shared = self.values.iter().map(|own| Choice {
            control: of_control(&own.key).and_then(|it| it.control.clone()),
            ..own.clone()
        });
        let added =
            (control.values.iter()).filter(|it| self.values.iter().all(|own| own.key != it.key));
        let added = added.map(|it| Choice {
            test: None,
            ..it.clone()
        });
        Self {
            values: shared.chain(added).collect(),
            ..self.clone()
        }
    }

    /// Its lines of code. C++ has no designators for nested members, so it assigns them one by one.
    pub fn code(&self, is_cpp: bool) -> Vec<String> {
        let only = |test: bool, control: bool| match (test, control) {
            (true, false) => "if (!control) ",
            (false, true) => "if (control) ",
            _ => "",
        };
        let filled = |template: &str| {
            let (mut parts, mut text) = (template.split('$').peekable(), String::new());
            for value in &self.values {
                let (before, code) = (parts.next().unwrap_or_default(), value.code());
                let is_whole = ["(", "{", "[", ", ", " = ", "return "]
                    .iter()
                    .any(|it| before.ends_with(it));
                let is_whole = is_whole
                    && parts
                        .peek()
                        .is_some_and(|it| it.starts_with([',', ')', '}', ']', ';']));
                text += &match is_whole || !code.starts_with("control ?") {
                    true => format!("{before}{code}"),
                    false => format!("{before}({code})"),
                };
            }
            text + parts.next().unwrap_or_default()
        };
        match &self.form {
            Form::Statement(template, _) => {
                vec![only(self.in_test, self.in_control).to_owned() + &filled(template)]
            }
            Form::Declaration(template, _) => vec![filled(template)],
            Form::List(start, _) => {
                vec![format!(
                    "{start} = {{{}}};",
                    list(self.values.iter().map(Choice::code))
                )]
            }
            Form::Struct(c_type, name, _) if is_cpp => {
                let assign = |it: &Choice| match (&it.test, &it.control) {
                    (Some(value), None) | (None, Some(value)) => {
                        let only = only(it.test.is_some(), it.control.is_some());
                        format!("{only}{name}.{} = {value};", it.key)
                    }
                    _ => format!("{name}.{} = {};", it.key, it.code()),
                };
                let empty = format!("{c_type} {name} = {{}};");
                [empty]
                    .into_iter()
                    .chain(self.values.iter().map(assign))
                    .collect()
            }
            Form::Struct(c_type, name, _) => {
                let fields = self
                    .values
                    .iter()
                    .map(|it| format!(".{} = {}", it.key, it.code()));
                vec![format!("{c_type} {name} = {{{}}};", list(fields))]
            }
        }
    }
}

/// One body that does what either does, by the variable `control`, unless they differ too much.
pub fn merge(test: &[Line], control: &[Line]) -> Option<Vec<Line>> {
    (test.len().max(control.len()) <= MOST_COMPARED).then_some(())?;
    // The length of the longest common subsequence of each pair of tails.
    let mut common = vec![vec![0; control.len() + 1]; test.len() + 1];
    for own in (0..test.len()).rev() {
        for other in (0..control.len()).rev() {
            common[own][other] = match test[own].is_like(&control[other]) {
                true => common[own + 1][other + 1] + 1,
                false => common[own + 1][other].max(common[own][other + 1]),
            };
        }
    }
    let (mut own, mut other, mut merged) = (0, 0, Vec::new());
    while own < test.len() || other < control.len() {
        let line = match (test.get(own), control.get(other)) {
            (Some(one), Some(two)) if one.is_like(two) => one.joined(two),
            (Some(one), two)
                if two.is_none() || common[own + 1][other] >= common[own][other + 1] =>
            {
                Line {
                    in_control: false,
                    ..one.clone()
                }
            }
            _ => Line {
                in_test: false,
                ..control[other].clone()
            },
        };
        (own, other) = (
            own + usize::from(line.in_test),
            other + usize::from(line.in_control),
        );
        merged.push(line);
    }
    // A declaration is made on both sides, so its name must be new. A brace cannot be conditional.
    let mut names = HashSet::new();
    let is_unique = merged
        .iter()
        .filter_map(Line::declared)
        .all(|it| names.insert(it));
    let one_sided = merged.iter().filter_map(|it| match &it.form {
        Form::Statement(text, _) if it.in_test != it.in_control => Some(text),
        _ => None,
    });
    let is_simple =
        |text: &String| !(text.is_empty() || text.ends_with('{') || text.starts_with(['}', '/']));
    (is_unique && one_sided.clone().count() <= MOST_ONE_SIDED && one_sided.clone().all(is_simple))
        .then_some(merged)
}
