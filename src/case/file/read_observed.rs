//! Reads the `[observed]` and `[finding]` tables.

use super::value::{Parsed, Table, Value};
use crate::case::{
    Binding, Case, DUMP_WIDTH, Environment, Failure, FindingFacts, Need, Observation, Observed,
    Readback, Run, Step, Words, padded,
};

pub fn observed(value: Value, case: &Case) -> Parsed<Observed> {
    let table = value.table(&[
        "arch",
        "device",
        "driver",
        "simulated",
        "words",
        "run",
        "dump",
        "failed_call",
        "code",
        "crashed",
        "hung_seconds",
        "leaked_bytes",
        "iterations",
        "unsupported",
        "fields_read",
        "readback",
    ])?;
    let environment = Environment {
        arch: table.or_default("arch", architecture)?,
        device: table.or_default("device", Value::string)?,
        driver: table.or_default("driver", Value::string)?,
        simulated: table.or_default("simulated", Value::flag)?,
    };
    let mut runs = table.or_default("run", |runs| runs.list(|value| run(value, case)))?;
    if let Some(words) = table.get("words") {
        let step = case.fetch_steps().next().unwrap_or(0);
        runs.insert(
            0,
            Run {
                binding: case.bindings()[0],
                step,
                words: all_words(words, case)?,
            },
        );
    }
    let observation = Observation {
        runs,
        dumps: table.or_default("dump", |dumps| dumps.list(|value| dump(value, case)))?,
        readbacks: table.or_default("readback", |list| list.list(|value| readback(value, case)))?,
        fields_read: table.or_default("fields_read", Value::count)?,
        failure: failure(table)?,
    };
    Ok(Observed {
        environment,
        observation,
    })
}

/// It picks the profile, so a spelling that is not understood must not pass for another GPU.
fn architecture(value: Value) -> Parsed<String> {
    let text = value.text()?.trim().to_ascii_lowercase();
    let number = text.trim_start_matches("compute").trim_start_matches("sm");
    let digits = number
        .trim_end_matches(['a', 'f'])
        .replace(['_', '-', '.', ' '], "");
    match digits.parse::<u32>() {
        Ok(capability @ (0 | 10..)) => Ok(format!("sm_{capability:02}")),
        _ if text.is_empty() => Ok(text),
        _ => Err(value.error("expected a compute capability, such as \"sm_90\"")),
    }
}

fn failure(table: Table) -> Parsed<Option<Failure>> {
    let call = || table.require("failed_call")?.string();
    Ok(Some(if let Some(code) = table.get("code") {
        Failure::Error {
            call: call()?,
            code: code.whole_in(1, u32::MAX.into())? as u32,
        }
    } else if table.or_default("crashed", Value::flag)? {
        Failure::Crash { call: call()? }
    } else if let Some(seconds) = table.get("hung_seconds") {
        Failure::Hang {
            call: call()?,
            seconds: seconds.count()?,
        }
    } else if let Some(bytes) = table.get("leaked_bytes") {
        let bytes = bytes.whole_in(0, u64::MAX.into())? as u64;
        Failure::Leak {
            iterations: table.require("iterations")?.count()?,
            bytes,
        }
    } else if let Some(reason) = table.get("unsupported") {
        Failure::Unsupported {
            reason: reason.string()?,
        }
    } else {
        table.forbid("failed_call", "a failed call needs its \"code\"")?;
        return Ok(None);
    }))
}

fn binding(table: Table, case: &Case) -> Parsed<Binding> {
    table.or("binding", case.bindings()[0], |value| {
        match value.name()? {
            binding if case.bindings().contains(&binding) => Ok(binding),
            binding => {
                Err(value.error(format!("no run of this case has the binding \"{binding}\"")))
            }
        }
    })
}

fn step_index(table: Table, case: &Case, action: &str) -> Parsed<usize> {
    let value = table.require("step")?;
    let index = value.index()?;
    if case.steps.get(index).map(Step::name) != Some(action) {
        return Err(value.error(format!(
            "step {index}, counted from 0, is no \"{action}\" step"
        )));
    }
    Ok(index)
}

fn run(value: Value, case: &Case) -> Parsed<Run> {
    let table = value.table(&["binding", "step", "words", "slots"])?;
    let words = match (table.get("words"), table.get("slots")) {
        (Some(words), None) => all_words(words, case)?,
        (None, Some(slots)) => some_slots(slots, case.schedule().slots(), case.schedule().width())?,
        _ => return Err(table.error("a run has either \"words\" or \"slots\"")),
    };
    Ok(Run {
        binding: binding(table, case)?,
        step: step_index(table, case, "fetch")?,
        words,
    })
}

fn dump(value: Value, case: &Case) -> Parsed<Run> {
    let table = value.table(&["binding", "step", "words", "slots"])?;
    let (step, slot) = (table.require("step")?, |entry: Value| {
        slot_words(entry, entry.text()?, DUMP_WIDTH)
    });
    let dumped = case
        .steps
        .get(step.index()?)
        .and_then(|step| step.dumped_bytes(&case.textures));
    let bytes =
        dumped.ok_or_else(|| step.error("this step, counted from 0, reads no memory back"))?;
    let count = bytes.div_ceil(4 * DUMP_WIDTH);
    let words = match (table.get("words"), table.get("slots")) {
        (Some(words), None) if words.entries().len() == count => {
            Words::All(words.list(slot)?.concat())
        }
        (None, Some(slots)) => some_slots(slots, count, DUMP_WIDTH)?,
        _ => {
            return Err(table.error(format!(
                "this dump has either {count} \"words\" or some \"slots\""
            )));
        }
    };
    Ok(Run {
        binding: binding(table, case)?,
        step: step.index()?,
        words,
    })
}

fn slot_words(entry: Value, text: &str, width: usize) -> Parsed<Vec<u32>> {
    let word = |text: &str| {
        let digits = text.strip_prefix("0x").unwrap_or(text);
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    };
    let words: Option<Vec<u32>> = text.split_whitespace().map(word).collect();
    let words = words.filter(|words| words.len() == width);
    words.ok_or_else(|| {
        entry.error(format!(
            "expected {width} words of 8 hex digits, with spaces between"
        ))
    })
}

fn all_words(list: Value, case: &Case) -> Parsed<Words> {
    let schedule = case.schedule();
    let (given, needed) = (list.entries().len(), schedule.slots());
    if given != needed {
        return Err(list.error(format!(
            "expected an entry for each of the {needed} results, found {given}"
        )));
    }
    let slots = list.list(|entry| slot_words(entry, entry.text()?, schedule.width()))?;
    Ok(Words::All(slots.concat()))
}

fn some_slots(list: Value, count: usize, width: usize) -> Parsed<Words> {
    let mut least = 0;
    let slots = list.list(|entry| {
        let (slot, words) = entry.text()?.split_once(':').unwrap_or_default();
        let slot = slot
            .trim()
            .parse()
            .ok()
            .filter(|slot| (least..count).contains(slot));
        let wanted = format!("expected \"SLOT: WORDS\", with slots rising and below {count}");
        let slot: usize = slot.ok_or_else(|| entry.error(wanted))?;
        least = slot + 1;
        Ok((slot, padded(&slot_words(entry, words, width)?)))
    })?;
    Ok(Words::Sparse(slots))
}

fn readback(value: Value, case: &Case) -> Parsed<Readback> {
    let table = value.table(&["binding", "step", "field", "set", "got"])?;
    let bits = |value: Value| {
        let bits = value.bit_pattern().map(|(bits, _)| bits);
        bits.ok_or_else(|| value.error("expected a bit pattern in quotes, such as \"0x3\""))
    };
    Ok(Readback {
        binding: binding(table, case)?,
        step: step_index(table, case, "surface")
            .or_else(|_| step_index(table, case, "describe"))?,
        field: table.require("field")?.string()?,
        set: bits(table.require("set")?)?,
        got: bits(table.require("got")?)?,
    })
}

pub fn finding(value: Value) -> Parsed<FindingFacts> {
    let table = value.table(&[
        "kind",
        "signature",
        "summary",
        "profile",
        "texfuzz",
        "minimized",
        "confirmed",
        "failures",
        "trials",
        "expected",
        "got",
        "seen_on",
        "original",
        "acts_as",
        "needs",
        "unreproduced",
    ])?;
    Ok(FindingFacts {
        kind: table.or_default("kind", Value::string)?,
        signature: table.or_default("signature", Value::string)?,
        summary: table.or_default("summary", Value::string)?,
        profile: table.or_default("profile", Value::string)?,
        texfuzz: table.or_default("texfuzz", Value::string)?,
        minimized: table.or_default("minimized", Value::flag)?,
        confirmed: table.or_default("confirmed", Value::flag)?,
        failures: table.or_default("failures", Value::count)?,
        trials: table.or_default("trials", Value::count)?,
        expected: table.or_default("expected", Value::string)?,
        got: table.or_default("got", Value::string)?,
        acts_as: table.or_default("acts_as", Value::string)?,
        needs: table.optional("needs", |list| list.list(need))?,
        unreproduced: table.or_default("unreproduced", Value::flag)?,
        original: table.or_default("original", Value::string)?,
        seen_on: table.or_default("seen_on", |list| list.list(Value::string))?,
    })
}

fn need(value: Value) -> Parsed<Need> {
    value
        .text()?
        .parse()
        .map_err(|cause: String| value.error(cause))
}
