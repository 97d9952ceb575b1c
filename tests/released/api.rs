//! A program written against the release's public API.

use crate::{data, text};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::{
    collections::HashSet,
    error::Error,
    fmt::Debug,
    hash::Hash,
    panic::{RefUnwindSafe, UnwindSafe},
    str::FromStr,
};
use texfuzz::{
    Case, FileError, Misuse,
    model::{Expected, expected},
};

/// The release's answers for `case.toml`.
const ANSWERS: [[[u32; 4]; 2]; 2] = [
    [
        [0x84fa_0962, 0x3e8d_514e, 0, 0],
        [0xbc06_cfb1, 0x3e5c_b314, 0, 0],
    ],
    [
        [0x9643_980a, 0x3e68_34a5, 0, 0],
        [0xbc06_cfb1, 0x3e5c_b314, 0, 0],
    ],
];

fn is_value<T: Clone + Debug + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
fn is_case<T: Hash + Serialize + DeserializeOwned + FromStr<Err = FileError>>() {}

#[test]
fn a_case_is_read_written_and_modelled() -> Result<(), Box<dyn Error>> {
    let _ = (is_value::<Case>, is_case::<Case>, is_value::<Expected>);
    let case = Case::read(data("case.toml"))?;
    assert_eq!(case.to_toml(), text("case.toml"));
    assert_eq!(
        HashSet::from([case.clone(), text("case.toml").parse()?]).len(),
        1
    );
    let launches: Vec<Vec<Expected>> = expected(&case)?;
    let words = |launch: &Vec<Expected>| Vec::from_iter(launch.iter().map(|&it| it.words));
    assert_eq!(Vec::from_iter(launches.iter().map(words)), ANSWERS);
    Ok(())
}

#[test]
fn the_serde_form_of_a_case_still_reads() {
    let case: Case = serde_json::from_str(&text("case.json")).unwrap();
    assert_eq!(case.to_toml(), text("case.toml"));
    let again = serde_json::to_string(&case).unwrap();
    assert_eq!(serde_json::from_str::<Case>(&again).unwrap(), case);
}

#[test]
fn errors_print_and_misuse_keeps_its_serde_form() {
    let _ = (is_value::<FileError>, is_value::<Misuse>);
    let unread: Box<dyn Error> = Case::read("absent.toml").unwrap_err().into();
    assert!(unread.to_string().starts_with("absent.toml: "));
    let misused: Case = text("case.toml")
        .replace("pitch = 64", "pitch = 65")
        .parse()
        .unwrap();
    let misuse: Misuse = expected(&misused).unwrap_err();
    let (problem, fix) = (
        "pitch 65 is no multiple of 32",
        "use pitch 96, or allocate with cuMemAllocPitch",
    );
    let form = json!({ "rule": "OBJ-3", "problem": problem, "fix": fix, "harmless": false });
    assert_eq!(serde_json::to_value(&misuse).unwrap(), form);
    assert_eq!(serde_json::from_value::<Misuse>(form).unwrap(), misuse);
    let error: Box<dyn Error> = misuse.into();
    assert_eq!(error.to_string(), format!("{problem} (OBJ-3). Fix: {fix}"));
}

/// The JSON pointer of each number and list.
fn places(value: &Value, at: String) -> Vec<String> {
    let inner = |(key, value): (String, &Value)| places(value, format!("{at}/{key}"));
    match value {
        Value::Object(map) => map
            .iter()
            .map(|(key, it)| (key.clone(), it))
            .flat_map(inner)
            .collect(),
        Value::Array(list) => (0..)
            .map(|index: u32| index.to_string())
            .zip(list)
            .flat_map(inner)
            .chain([at.clone()])
            .collect(),
        Value::Number(_) => vec![at],
        _ => Vec::new(),
    }
}

#[test]
fn serde_refuses_a_malformed_case_and_what_it_takes_can_be_modelled() {
    let form: Value = serde_json::from_str(&text("case.json")).unwrap();
    let with = |place: &str, value: Value| {
        let mut form = form.clone();
        *form.pointer_mut(place).unwrap() = value;
        serde_json::from_value::<Case>(form).map_err(|error| error.to_string())
    };
    for (place, value, cause) in [
        ("/fetches/0/textures/0", json!(7), "there is no texture 7"),
        ("/textures/0/texels/Bytes", json!([1]), "take 8 bytes"),
        ("/earlier/0/fetches", json!([]), "a case needs a fetch"),
    ] {
        assert!(with(place, value).unwrap_err().contains(cause), "{place}");
    }
    let mut modelled = 0;
    for place in places(&form, String::new()) {
        for value in [json!(0), json!(1), json!(5), json!(u32::MAX), json!([])] {
            modelled += u32::from(with(&place, value).is_ok_and(|case| expected(&case).is_ok()));
        }
    }
    assert!(modelled > 100, "{modelled}");
}
