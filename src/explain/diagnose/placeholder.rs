//! A captured case that has a pattern in place of the program's texels.

use super::{Subject, explanation::Conclusion};
use crate::{
    case::{Case, Texels},
    device::judge::Verdict,
};

/// How the title of such a case ends.
pub const WITHOUT_TEXELS: &str = "with a pattern in place of its texels";

/// It stops being so once a person puts the texels in.
pub fn lacks_texels(case: &Case) -> bool {
    let says_so = (case.title.as_ref()).is_some_and(|title| title.ends_with(WITHOUT_TEXELS));
    says_so && matches!(case.textures[0].texels, Texels::Generated { .. })
}

/// Only what holds for any texels is said. `own` is the conclusion about the case itself.
pub fn conclude(subject: &Subject, own: Conclusion) -> Conclusion {
    let missing = "the case does not have the program's texels, so no value can be judged";
    let mut conclusion = match subject.verdict {
        Verdict::Misuse(_) | Verdict::Finding(_) | Verdict::KnownDeviation(..) => own,
        Verdict::Pass | Verdict::Unsupported(_) => Conclusion {
            summary: missing.into(),
            fix: "capture the program again with what its summary says was lacking, such as a larger --max-bytes, or give \
                  the texels in [texture] in place of the pattern"
                .into(),
            ..Conclusion::default()
        },
    };
    let first = (conclusion.summary != missing).then(|| missing.into());
    let below =
        "the values below are those of a pattern, but the taps and weights are the program's"
            .into();
    conclusion
        .evidence
        .splice(..0, first.into_iter().chain([below]));
    conclusion
}
