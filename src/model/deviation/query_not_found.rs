use super::definition::{Culprit, Definition, Symptom};
use crate::case::{Fetch, Instruction, Op, Query};

pub const DEFINITION: Definition = Definition {
    summary: "a kernel that asks txq for the layer count, level count or normalized flag compiles, but cannot be found in its module",
    rule: "PTX-10",
    culprit: Culprit::Compiler,
    fix: "pass the figure to the kernel as a parameter",
    seen_on: &[("H100", "580.178.04"), ("H200", "580.178.04")],
    case: include_str!("../../../crash-repros/query-not-found.toml"),
    symptom: Symptom::Refusal {
        calls: &["cuModuleGetFunction", "cuKernelGetFunction"],
        code: 500, // CUDA_ERROR_NOT_FOUND
        applies: |case| case.fetches.iter().any(is_unlinked_query),
    },
};

fn is_unlinked_query(fetch: &Fetch) -> bool {
    let Instruction { op, query, .. } = fetch.instruction;
    op == Op::Query && matches!(query, Query::ArraySize | Query::Levels | Query::Normalized)
}
