//! A small case for each pair of descriptor features.
//!
//! Each case has as little else as it can, so that a driver that lacks one feature loses only the
//! cases about that feature.

use super::recipe::{Recipe, company};
use crate::case::{Case, Features, Limits, features};

/// The features that cases are built from, two at a time.
pub fn descriptor_features() -> Vec<&'static str> {
    let names = Features::all().names();
    names.filter(|name| Recipe::default().add(name)).collect()
}

/// Whether a pair is worth a case. Two values of one field exclude each other, and a query
/// depends on the kind of texture alone.
pub fn is_meaningful(first: &str, second: &str) -> bool {
    let key = |name| str::split_once(name, '=').map(|(key, _)| key);
    let about_kind = |name: &str| {
        let kinds = [
            "resource",
            "shape",
            "view",
            "reference",
            "normalized",
            "levels",
            "layers",
        ];
        kinds.iter().any(|kind| name.starts_with(kind))
    };
    match (key(first), key(second)) {
        (Some(left), Some(right)) if left == right => first == second,
        (Some("query"), _) => about_kind(second),
        (_, Some("query")) => about_kind(first),
        _ => true,
    }
}

/// Each pair that a valid case can have, under the point filter and then the linear one.
pub fn cases() -> Vec<Case> {
    let names = descriptor_features();
    let mut cases = Vec::new();
    for (index, &second) in names.iter().enumerate() {
        for &first in names[..=index]
            .iter()
            .filter(|it| is_meaningful(it, second))
        {
            let Some((mut recipe, case)) = simplest_with([first, second]) else {
                continue;
            };
            cases.push(case);
            if recipe.samples() && recipe.add("filter=linear") {
                cases.extend(valid(&recipe));
            }
        }
    }
    cases
}

fn valid(recipe: &Recipe) -> Option<Case> {
    let case = recipe.case()?;
    case.is_sound(&Limits::DOCUMENTED).then_some(case)
}

/// A valid case with both features, and as much of their company as suits both.
fn simplest_with(pair: [&str; 2]) -> Option<(Recipe, Case)> {
    let wanted = Features::from_names(pair).ok()?;
    let company = pair.map(company).concat();
    let mut subsets: Vec<u32> = (0..1 << company.len()).collect();
    subsets.sort_by_key(|subset| subset.count_zeros());
    subsets.into_iter().find_map(|subset| {
        let invited = (0..company.len()).filter(|place| subset >> place & 1 == 1);
        let mut recipe = Recipe::default();
        for name in invited.map(|place| company[place]).chain(pair) {
            recipe.add(name);
        }
        let case = valid(&recipe).filter(|case| wanted.is_subset(features::of(case)))?;
        Some((recipe, case))
    })
}
