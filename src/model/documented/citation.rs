//! Where NVIDIA states each rule. The manual's tables are the only copy.

const CONTRACT: &str = include_str!("../../../docs/contract.md");

/// The document and section behind a rule id such as `FLT-2`.
pub fn citation(rule_id: &str) -> Option<&'static str> {
    CONTRACT.lines().find_map(|line| {
        let row = line
            .strip_prefix("| ")?
            .strip_prefix(rule_id)?
            .strip_prefix(" | ")?;
        Some(row.strip_suffix(" |")?.rsplit_once(" | ")?.1)
    })
}
