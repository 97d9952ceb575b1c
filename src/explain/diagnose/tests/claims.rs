//! A value from a changed case, reported against the original.

use crate::{
    case::{Case, Limits, Op, Points, Printed, Reported, Sampler, Setting, Texels},
    explain::diagnose::{Claim, Explanation, Subject, explanation::Cause, spell::Number},
    model, testing,
};

/// What a program would print for the case's first result, with `%.9g`.
fn printed(case: &Case) -> Option<Vec<Printed>> {
    let (fetch, words) = (&case.fetches[0], model::expected(case).ok()?[0][0].words);
    let number = Number::of(case, fetch);
    let print = |&word: &u32| match number {
        Number::Float | Number::Half => format!("{:.8e}", number.value(word)),
        _ => number.decimal(word),
    };
    let used = &words[..if fetch.used == 2 {
        1
    } else {
        fetch.used as usize
    }];
    Some(
        used.iter()
            .map(|word| print(word).parse().unwrap())
            .collect(),
    )
}

fn with_sampler(case: &Case, sampler: Sampler) -> Case {
    let mut changed = case.clone();
    let result = case.textures[0].bound(0).result();
    changed.textures[0].sampler = sampler;
    if changed.textures[0].bound(0).result() != result {
        changed.fetches[0].instruction.result = changed.textures[0].bound(0).result();
    }
    changed
}

/// The sampler with some lines of a case file in place of its own.
fn with_lines(sampler: Sampler, lines: &[String]) -> Sampler {
    let text = format!(
        "{}\n[sampler]\n{}",
        "version = 1\ntexture = { resource = 'array', format = 'u8', extent = [1], values = [0] }\nfetch = { at = [0] }",
        lines.join("\n")
    );
    let read = text.parse::<Case>().unwrap().textures[0].sampler.settings();
    let is_named = |it: &Setting| {
        lines
            .iter()
            .any(|line| line.starts_with(&format!("{} =", it.key())))
    };
    read.into_iter()
        .filter(is_named)
        .fold(sampler, Sampler::with)
}

#[test]
fn the_answer_names_a_change_that_gives_the_value_and_never_the_vendor() {
    let cases: Vec<_> = testing::random_cases(15, 1200).collect();
    let mut named = std::collections::BTreeMap::<_, u32>::new();
    for (case, donor) in cases.iter().zip(&cases[1..]) {
        let mut fetch = case.fetches[0].clone();
        let op = fetch.instruction.op;
        let is_large = case.textures[0].layout.bytes() > 1 << 16;
        if case.textures.len() > 1 || is_large || !op.samples() || op == Op::Index {
            continue;
        }
        fetch.form = Default::default();
        fetch.points = Points::List(vec![fetch.point(0)]);
        let mut case = Case {
            binding: case.binding,
            ..Case::plain(case.textures[0].clone(), fetch)
        };
        let texture = &mut case.textures[0];
        texture.texels = Texels::Bytes(texture.texels.bytes(&texture.layout, None));
        let (Some(original), sampler) = (printed(&case), case.textures[0].sampler) else {
            continue;
        };
        for setting in donor.textures[0].sampler.unlike(sampler) {
            let changed = with_sampler(&case, sampler.with(setting));
            let is_valid = changed.misuse(&Limits::DOCUMENTED).is_none();
            let Some(got) = printed(&changed).filter(|got| is_valid && *got != original) else {
                continue;
            };
            let subject = Subject::predicted(&case, None);
            let mut explanation = Explanation::new(&subject);
            let reported = Reported {
                got: got.clone(),
                ..Reported::default()
            };
            explanation.answer(&subject, &Claim::reported(&case, reported));
            let context = format!(
                "{setting:?} gives {got:?}\n{:?}\n{}",
                explanation.conclusion,
                case.to_toml()
            );
            let compared = explanation.reported.unwrap().got.unwrap();
            let cause = explanation.conclusion.cause;
            // Only the sign of a zero changed, or a NaN's bits.
            if compared.agrees {
                assert!(
                    !matches!(cause, Cause::Driver | Cause::Compiler | Cause::Hardware),
                    "{context}"
                );
                continue;
            }
            // Where a known deviation can give the number too, nobody is blamed.
            assert!(
                match compared.deviation {
                    Some(_) => cause == Cause::NotKnown,
                    None => matches!(cause, Cause::Usage | Cause::Documented),
                },
                "{context}"
            );
            for fit in compared
                .suspects
                .iter()
                .filter(|fit| !fit.sampler.is_empty())
            {
                let again = printed(&with_sampler(&case, with_lines(sampler, &fit.sampler)));
                let alike = |again: Vec<Printed>| {
                    got.iter().zip(again).all(|(got, it)| got.shows(it.value()))
                };
                assert!(again.is_none_or(alike), "{fit:?}\n{context}");
            }
            let is_named = (compared.suspects.iter().flat_map(|fit| &fit.sampler))
                .any(|line| line.starts_with(setting.key()));
            // These take any float, and only round ones are tried.
            let is_real = matches!(
                setting,
                Setting::Border(_) | Setting::LodBias(_) | Setting::LodClamp(_)
            );
            assert!(is_named || is_real, "{context}");
            *named.entry(setting.key()).or_default() += u32::from(is_named);
        }
    }
    assert!(
        named.values().filter(|&&count| count > 0).count() >= 10,
        "{named:?}"
    );
    assert!(named.values().sum::<u32>() > 500, "{named:?}");
}
