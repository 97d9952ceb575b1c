//! The words for counts and findings that several commands print.

use crate::{
    case::{FindingFacts, printable},
    device::judge::{Mended, Tally},
    model::Profile,
    search::{
        campaign::{Stats, baseline::Accepted},
        store::{Found, shown},
    },
};
use indicatif::HumanCount;

/// Goes before every line of results.
pub fn mark(simulated: bool) -> &'static str {
    if simulated { "[simulated] " } else { "" }
}

/// A count with its noun.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 {
        ""
    } else if noun.ends_with("ch") {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{ending}", HumanCount(count))
}

pub fn fetches(tally: Tally, profile: Profile) -> String {
    let mut text = format!(
        "{} judged exactly, {} by bounds",
        counted(tally.exact, "fetch"),
        HumanCount(tally.bounded)
    );
    if tally.open > 0 {
        text += &format!(", {} left open by the documents", HumanCount(tally.open));
    }
    if profile != Profile::Hopper && tally.total() > 0 {
        // Rounded down, so that 100% means all.
        let share =
            (10_000 * u128::from(tally.like_hopper) / u128::from(tally.total())) as f64 / 100.0;
        text += &format!("; {share:.2}% have Hopper's bits");
    }
    text
}

/// The closing lines of a campaign.
pub fn campaign(
    stats: &Stats,
    profile: Profile,
    seconds: f64,
    findings: usize,
    accepted: &[Accepted],
    gone: &[Mended],
) -> Vec<String> {
    let pairs = match (stats.feature_pairs, stats.combinations) {
        (0, _) => String::new(),
        (pairs, 0) => format!(", {} of features", counted(pairs, "pair")),
        (pairs, deeper) => format!(
            ", {} of features, {}",
            counted(pairs, "pair"),
            counted(deeper, "deeper combination")
        ),
    };
    let mut lines = vec![
        format!(
            "{} in {seconds:.1} s ({} a second): {} through references, {} with steps, {}{}",
            counted(stats.cases, "case"),
            HumanCount((stats.cases as f64 / seconds) as u64),
            HumanCount(stats.through_references),
            HumanCount(stats.with_steps),
            counted(stats.kernels, "kernel"),
            pairs,
        ),
        format!("{} ({profile} profile)", fetches(stats.fetches(), profile)),
        format!(
            "{} misuse, {} unsupported, {} skipped",
            HumanCount(stats.misuse),
            HumanCount(stats.unsupported),
            HumanCount(stats.skipped)
        ),
    ];
    lines.extend(stats.omissions());
    let deviations = stats
        .known_deviations
        .iter()
        .map(|(name, &count)| format!("{name} {}", HumanCount(count)));
    if !stats.known_deviations.is_empty() {
        lines.push(format!(
            "known deviations: {}",
            deviations.collect::<Vec<_>>().join(", ")
        ));
    }
    lines.extend(Mended::describe(gone));
    if stats.differences.cases > 0 {
        lines.push(stats.differences.to_string());
    }
    lines.extend(accepted.iter().map(|it| printable(&it.describe(stats))));
    let mut by_new = stats.failures_by_finding.clone();
    by_new.retain(|signature, _| accepted.iter().all(|it| it.signature != *signature));
    // A failure that came too late to be looked into may be an accepted finding's.
    let failed = if accepted.is_empty() {
        stats.failed.saturating_sub(stats.unchecked_leaks)
    } else {
        by_new.values().sum()
    };
    let from = match failed {
        failed @ 1.. if findings > 0 => format!(", from {}", counted(failed, "failing case")),
        _ => String::new(),
    };
    let noun = if accepted.is_empty() {
        "finding"
    } else {
        "new finding"
    };
    lines.push(format!("{}{from}", counted(findings as u64, noun)));
    lines
}

pub fn finding(facts: &FindingFacts) -> String {
    let mut text = format!("finding ({}): {}", facts.kind, facts.summary);
    if facts.failures < facts.trials {
        text += &format!("; in {} of {} runs", facts.failures, facts.trials);
    }
    if !facts.minimized && !facts.unreproduced {
        text += "; not fully minimized";
    }
    if facts.unreproduced {
        text += "; it could not be reproduced";
    } else if !facts.confirmed {
        text += "; not confirmed in a fresh process";
    }
    printable(&text)
}

pub fn found(found: &Found) -> String {
    let place = found.file.as_deref().map_or("nowhere".into(), shown);
    format!("{}; saved as {place}", finding(&found.facts))
}
