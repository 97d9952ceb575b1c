//! All that is found out about a case.

use super::{Rule, Worked, bits, change, comparison, controls, errors, settings, spell::sentence};
use crate::{case::named_enum, device::judge::Finding};
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// The documented rule that the results break.
    pub rule: Option<Rule>,
    /// How the values that were typed in compare with the case's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reported: Option<comparison::Comparison>,
    pub settings: Vec<settings::Note>,
    pub worked: Option<Worked>,
    pub change: Option<change::SingleChange>,
    /// Only for wrong values that nothing else explains.
    pub bits: Option<bits::Analysis>,
    pub controls: Vec<controls::Experiment>,
    pub variants: Vec<controls::Experiment>,
    #[serde(skip)]
    pub errors: Option<errors::Errors>,
}

named_enum!(Cause {
    NotKnown = "not known",
    Usage = "your usage",
    Documented = "documented behaviour",
    Compiler = "likely compiler",
    Driver = "likely driver",
    Hardware = "likely hardware",
});

#[derive(Clone, Debug, Default, Serialize)]
pub struct Conclusion {
    pub cause: Cause,
    /// What happens, in one sentence.
    pub summary: String,
    pub evidence: Vec<String>,
    pub fix: String,
}

impl Conclusion {
    pub(super) fn in_sentences(self) -> Self {
        Self {
            cause: self.cause,
            summary: self.summary.trim_end_matches('.').into(),
            evidence: self.evidence.iter().map(|text| sentence(text)).collect(),
            fix: sentence(&self.fix),
        }
    }
}

impl Explanation {
    /// A finding in a clause, with decimal values where it has values.
    pub(super) fn symptom(&self, finding: &Finding) -> String {
        let wants_bits = finding
            .mismatches
            .first()
            .is_some_and(|first| !first.outside_documents);
        let complaint = self
            .worked
            .as_ref()
            .and_then(|worked| worked.complaint(wants_bits));
        match (complaint, finding.wrong) {
            (None, _) => finding.summary.clone(),
            (Some(complaint), ..2) => complaint,
            (Some(complaint), wrong) => format!("{wrong} results are wrong; {complaint}"),
        }
    }
}
