//! Each figure, and what it is held against.

use super::{
    harness,
    programs::{BASELINE_CAMPAIGN, MIXED_CAMPAIGN, Scratch},
    scaling::{self, Cost},
    timing::Measured,
};
use crate::{
    device::{
        driver::{Driver, DriverName, Trace, code},
        isolated::{Isolated, Settings},
    },
    model::{self, Profile},
    search::campaign::{Assignment, Event, Stats, Workload, record::Record},
    tools::soak,
};
use serde::Serialize;
use std::{path::Path, time::Duration};

/// The name and value of another figure.
type Against = Option<(&'static str, f64)>;

#[derive(Serialize)]
pub struct Figure {
    pub what: &'static str,
    pub value: f64,
    pub unit: &'static str,
    /// What the value is held against, and the ratio to that.
    pub ratio: Option<(&'static str, f64)>,
}

pub struct Bench<'a> {
    pub settings: Settings,
    /// How long a campaign is measured for, after as long a warm-up. The other parts take less.
    pub time: Duration,
    pub out: &'a Path,
    /// Builds of the cargo-fuzz target, without a sanitizer and with one.
    pub fuzz_target: Option<&'a Path>,
    pub sanitized_target: Option<&'a Path>,
    /// Another release's program.
    pub against: Option<&'a Path>,
    pub fuzz_corpus: Option<&'a Path>,
    pub report: &'a dyn Fn(Figure),
}

impl Bench<'_> {
    fn figure(&self, what: &'static str, value: f64, unit: &'static str, against: Against) {
        let ratio = against.map(|(name, other)| (name, value / other));
        (self.report)(Figure {
            what,
            value,
            unit,
            ratio,
        });
    }

    pub fn run(&self) -> Measured<()> {
        let device =
            Driver::load(&self.settings.driver, Trace::unwatched())?.open(self.settings.device)?;
        let (brief, failed) = (self.time / 5, |failure| code::describe_failure(&failure));
        let plain = harness::plain(&device, brief).map_err(failed)?;
        self.figure("plain harness", plain, "cases/s", None);
        let cases = |what, rate| self.figure(what, rate, "cases/s", Some(("plain harness", plain)));
        cases("floor", harness::floor(&device, brief).map_err(failed)?);

        let (baseline, seconds, _) = self.campaign(Workload::Baseline, brief)?;
        let baseline = baseline.cases as f64 / seconds;
        cases(BASELINE_CAMPAIGN, baseline);
        let scratch = || Scratch::new(&self.settings, self.out);
        let released = self
            .against
            .map(|program| scratch()?.released(program, self.time));
        let released = released.transpose()?;
        let beside_release = |rate, which: usize| {
            if let Some(other) = released {
                self.figure(
                    "  the same",
                    rate,
                    "cases/s",
                    Some(("other release", other[which])),
                );
            }
        };
        beside_release(baseline, 0);
        let (mix, seconds, halves) = self.campaign(Workload::Mixed, self.time)?;
        let percent = mix.cases as f64 / 100.0;
        cases(MIXED_CAMPAIGN, mix.cases as f64 / seconds);
        beside_release(mix.cases as f64 / seconds, 1);
        let part =
            |what, count: u64, of: f64, unit| self.figure(what, count as f64 / of, unit, None);
        let (fetches, referenced) = (mix.fetches().total(), mix.through_references);
        let peak = mix.peak_resident_bytes >> 20;
        part("  fetches judged", fetches, seconds, "fetches/s");
        part("  through references", referenced, percent, "% of cases");
        part(
            "  with several steps",
            mix.with_steps,
            percent,
            "% of cases",
        );
        part("  new kernels", mix.kernels, seconds, "kernels/s");
        self.figure("  peak host memory", peak as f64, "MiB", None);
        let [early, late] = halves.map(|bytes| (bytes >> 20) as f64);
        self.figure(
            "  in the second half",
            late,
            "MiB",
            Some(("first half", early)),
        );
        // Only the second target finds kernels in the driver's cache.
        let shared = scratch()?;
        for (what, target) in [
            ("cargo-fuzz target, sanitized, cold", self.sanitized_target),
            ("cargo-fuzz target", self.fuzz_target),
        ] {
            if let Some(target) = target {
                cases(
                    what,
                    shared.libfuzzer(target, self.fuzz_corpus, 2 * self.time)?,
                );
            }
        }

        let what = "exact model, one-channel bilinear";
        self.figure(what, model::rate::bilinear(brief), "fetches/s a core", None);
        let bytes = match device.info.environment.simulated {
            true => 1 << 20,
            false => 1 << 30,
        };
        let [points, filtered] = soak::rates(&device, bytes, brief).map_err(failed)?;
        for (what, rates, twin) in [
            ("soak, point fetches", points, "fetch-only kernel"),
            ("soak, filtered fetches", filtered, "unchecked kernel"),
        ] {
            let against = Some((twin, rates.unchecked));
            self.figure(what, rates.checked, "fetches/s", against);
        }
        if points.errors + filtered.errors > 0 {
            return Err("the checked kernels saw errors; run `texfuzz soak`".into());
        }
        let [small, large] = scaling::costs(&self.settings)?;
        let grown = |what, unit, cost: fn(&Cost) -> f64| {
            self.figure(
                what,
                cost(&large),
                unit,
                Some(("smaller case", cost(&small))),
            );
        };
        grown("ten times the case, time", "s", |it| it.seconds);
        grown("ten times the case, host memory", "MiB", |it| it.mebibytes);
        self.figure("conform, cold", scratch()?.conform()?, "s", None);
        let short = brief.max(Duration::from_secs(2));
        if device.info.capability == 90 && !device.info.environment.simulated {
            let profiles = [Profile::Hopper, Profile::HopperFirst];
            let each = profiles.map(|it| (self.settings.driver.clone(), Some(it)));
            self.against_hopper("campaign, hopper-first profile", each, short)?;
        }
        let each = ["", "sm_86"].map(|pose| (DriverName::Sim(pose.into()), None));
        self.against_hopper("campaign, simulator as sm_86", each, short)?;
        Ok(())
    }

    /// The default mix with the second driver and profile, held against the same with the first.
    fn against_hopper(
        &self,
        what: &'static str,
        each: [(DriverName, Option<Profile>); 2],
        time: Duration,
    ) -> Measured<()> {
        let [hopper, other] = each.map(|(driver, profile)| -> Measured<f64> {
            let device = if driver == self.settings.driver {
                self.settings.device
            } else {
                0
            };
            let settings = Settings {
                driver,
                device,
                profile,
                ..self.settings.clone()
            };
            let (stats, seconds, _) =
                Bench { settings, ..*self }.campaign(Workload::Mixed, time)?;
            Ok(stats.cases as f64 / seconds)
        });
        self.figure(what, other?, "cases/s", Some(("hopper profile", hopper?)));
        Ok(())
    }

    /// What a campaign counts in `time`, once it has had as long to compile its plain kernels.
    /// With it come the seconds measured, and the peak host memory in each half of them.
    fn campaign(&self, workload: Workload, time: Duration) -> Measured<(Stats, f64, [u64; 2])> {
        let assignment = Assignment {
            places: 1,
            time: Some(2 * time),
            out: self.out.into(),
            stop_at_first: true,
            workload,
            ..Assignment::default()
        };
        let (mut measured, mut span) = (Stats::default(), None::<[f64; 2]>);
        let mut halves = [0; 2];
        let device = Isolated::open(self.settings.clone())?;
        let Record {
            findings, stopped, ..
        } = assignment.carry_out(device, &|| false, |event, record| {
            match (event, &mut span) {
                // The device is idle while the last batches are judged.
                _ if record.seconds > 2.0 * time.as_secs_f64() => {}
                (Event::Progress(more, _), Some([_, end])) => {
                    measured.add(more);
                    let half = &mut halves[usize::from(record.seconds > 1.5 * time.as_secs_f64())];
                    *half = more.resident_bytes.max(*half);
                    *end = record.seconds;
                }
                _ if record.seconds >= time.as_secs_f64() => {
                    span = span.or(Some([record.seconds; 2]))
                }
                _ => {}
            }
        });
        let trouble = stopped.or(findings
            .first()
            .map(|found| format!("it found {}", found.facts.signature)));
        match (trouble, span) {
            (None, Some([start, end])) if measured.cases > 0 => Ok((measured, end - start, halves)),
            (trouble, _) => Err(format!(
                "the campaign was not measured: {}",
                trouble.as_deref().unwrap_or("it was too short")
            )
            .into()),
        }
    }
}
