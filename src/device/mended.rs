//! Asks a driver which known deviations it has mended, by running the recorded case of each.

use super::isolated::{Isolated, Trials};
use crate::{
    case::{Binding, Case, CaseFile, Named},
    device::judge::Mended,
    model::deviation::Deviation,
};

impl Isolated {
    /// Runs only the cases that are `wanted`, and none on a device that has faulted. It is an error
    /// if one faults the device. So is any other finding, unless the driver `has_known_bugs`, of
    /// which it may be one.
    pub fn mended(
        &mut self,
        wanted: impl Fn(&Case) -> bool,
        has_known_bugs: bool,
    ) -> Result<Vec<Mended>, String> {
        let mut gone = Vec::new();
        for &deviation in Deviation::ALL.iter().filter(|it| !it.is_erratic()) {
            let file = CaseFile::parse(deviation.entry().case).expect("a test reads each of these");
            // The other binding shows whether the deviation remains there.
            let both = Case {
                binding: Binding::Both,
                ..file.case.clone()
            };
            let case = [both, file.case].into_iter().find(&wanted);
            let Some((case, recorded)) = case.zip(file.observed).filter(|_| self.faults() == 0)
            else {
                continue;
            };
            let Ok(outcome) = self.repeat(&case, Trials::ONE) else {
                break;
            };
            let finding = outcome.finding().filter(|it| it.deviation.is_none());
            if let Some(finding) = finding.filter(|_| outcome.faulted || !has_known_bugs) {
                let summary = &finding.summary;
                return Err(format!(
                    "the case of the known deviation {deviation} fails in another way: {summary}"
                ));
            }
            let mended = self.oracle.mended(&case, &recorded, &outcome.observation);
            gone.extend(mended.into_iter().filter(|it| it.deviation == deviation));
        }
        Ok(gone)
    }
}
