//! A report's steps to reproduce: the calls of the program, with their numbers and their fields.

use super::source::{Choice, Form, LENGTH, Line, Program};
use crate::explain::diagnose::spell::{count, sentence, wrap};

const STEPS_SHOWN: usize = 40;
const COLUMNS: usize = 96;
const INDENT: &str = "      ";

/// A field as the test has it, and as the control does if that differs.
fn field(Choice { key, test, control }: &Choice) -> String {
    let [test, control] = [test, control].map(|it| it.as_deref().unwrap_or("0"));
    match test == control {
        true => format!("{key} = {test}"),
        false => format!("{key} = {test} (the control has {control})"),
    }
}

/// The fields of a struct that are not 0. No line ends inside one.
fn fields(line: &Line, name: &str) -> String {
    let mut lines = vec![format!("{name}:")];
    for (index, it) in line.values.iter().enumerate() {
        let text = field(it)
            + if index + 1 < line.values.len() {
                ","
            } else {
                ""
            };
        match lines.last_mut() {
            Some(last) if INDENT.len() + last.len() + text.len() < COLUMNS => {
                *last += &format!(" {text}")
            }
            _ => lines.push(format!("  {text}")),
        }
    }
    lines
        .iter()
        .map(|line| format!("{INDENT}{line}\n"))
        .collect()
}

fn hanging(lead: &str, text: &str) -> String {
    let indent = format!("\n{}", " ".repeat(lead.len() + 2));
    format!("{lead}{}\n", wrap(text, COLUMNS - lead.len()).join(&indent))
}

/// Plain text, with a number for each call of the test.
pub fn steps(program: &Program) -> String {
    let (mut steps, mut details, mut data) = (Vec::new(), String::new(), Vec::new());
    for line in program.lines.iter().filter(|line| line.in_test) {
        if let Form::Struct(_, name, _) = &line.form {
            details += &fields(line, name);
        }
        let note = line.note.as_deref().map(|note| note.trim_end_matches(';'));
        let Some(function) = line.function() else {
            data.extend(note);
            continue;
        };
        let arguments: Vec<_> = line
            .values
            .iter()
            .filter_map(|it| it.test.as_deref())
            .collect();
        let call = format!("{function}({})", arguments.join(", "));
        // A note on a buffer starts with its name, and waits for the first call that reads it.
        let mentioned = call.clone() + &details;
        let is_due = |note: &mut &str| {
            let name = note.split([' ', '[']).next().unwrap_or_default();
            let mut words = mentioned.split(|it: char| !it.is_alphanumeric() && it != '_');
            name.starts_with(char::is_uppercase)
                || function == "cuLaunchKernel"
                || words.any(|it| it == name)
        };
        let notes: Vec<_> = data.extract_if(.., is_due).chain(note).collect();
        details.extend(notes.iter().map(|it| hanging(INDENT, it)));
        steps.push(
            hanging(&format!("{:2}. ", steps.len() + 1), &call) + &std::mem::take(&mut details),
        );
    }
    let rest = steps.len().saturating_sub(STEPS_SHOWN);
    steps.truncate(STEPS_SHOWN);
    steps.extend(
        (rest > 0).then(|| sentence(&format!("then {} as in repro.c", count(rest, "more call")))),
    );
    steps.concat()
}

/// The numbers of the steps that the control makes differently, or not at all.
pub fn changed_steps(program: &Program) -> Vec<usize> {
    let (mut changed, mut number, mut differs) = (Vec::new(), 0, false);
    for line in program.lines.iter().filter(|line| line.in_test) {
        let is_buffer = line.values.iter().any(|it| it.key == LENGTH);
        differs |=
            !line.is_check() && !is_buffer && line.values.iter().any(|it| it.test != it.control);
        if line.function().is_some() {
            number += 1;
            changed.extend((std::mem::take(&mut differs) || !line.in_control).then_some(number));
        }
    }
    changed
}
