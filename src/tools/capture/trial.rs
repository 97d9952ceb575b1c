//! Whether the driver that a program used has a known deviation.
//!
//! A later driver may have mended it, and a program must not be blamed then. So the deviation's own
//! case runs on that driver, after the program has ended.

use super::{problem::Problem, watch::UsedDriver};
use crate::{
    case::Case,
    device::{
        driver::DriverName,
        isolated::{Isolated, Settings},
        judge::Verdict,
    },
    model::deviation::Deviation,
    text::series,
};
use std::env;

pub struct Trials {
    settings: Settings,
    tried: Vec<(UsedDriver, Deviation, Option<bool>)>,
}

impl Trials {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            tried: Vec::new(),
        }
    }

    /// Gives nothing if the case could not tell.
    fn run(&self, used: &UsedDriver, deviation: Deviation) -> Option<bool> {
        // With another list of devices, the same number may be a GPU that is not the user's.
        let own = env::var("CUDA_VISIBLE_DEVICES").unwrap_or_default();
        if own != used.visible_devices || used.path.is_empty() {
            return None;
        }
        let settings = Settings {
            driver: DriverName::Path(used.path.clone().into()),
            device: used.device,
            profile: None,
            ..self.settings.clone()
        };
        let case: Case = deviation.entry().case.parse().ok()?;
        let outcome = Isolated::open(settings).ok()?.run(&case, None).ok()?;
        match outcome.judgement.verdict {
            Verdict::KnownDeviation(..) => Some(true),
            Verdict::Pass => Some(false),
            Verdict::Finding(_) | Verdict::Misuse(_) | Verdict::Unsupported(_) => None,
        }
    }

    fn has(&mut self, used: &UsedDriver, deviation: Deviation) -> Option<bool> {
        if let Some((.., answer)) = self
            .tried
            .iter()
            .find(|it| (&it.0, it.1) == (used, deviation))
        {
            return *answer;
        }
        let answer = self.run(used, deviation);
        self.tried.push((used.clone(), deviation, answer));
        answer
    }

    /// The problem as it stands on this driver.
    pub fn on_driver(&mut self, used: &UsedDriver, mut problem: Problem) -> Problem {
        let Some(deviation) = problem.deviation.filter(|_| problem.needs_trial) else {
            return problem;
        };
        let seen_on = deviation.entry().seen_on.iter();
        let seen_on =
            series(seen_on.map(|(device, driver)| format!("an {device} with driver {driver}")));
        let has_it = self.has(used, deviation);
        problem.message += &match has_it {
            Some(true) => ". This driver has the deviation".into(),
            Some(false) => {
                format!(". This driver does not have the deviation, which was seen on {seen_on}")
            }
            None => {
                format!(". The deviation was seen on {seen_on}, and this driver could not be tried")
            }
        };
        problem.warning_if(has_it == Some(false))
    }
}
