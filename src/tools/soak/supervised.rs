//! A soak in a child process, whose results survive a driver that crashes or hangs.

use super::{
    points::SMALLEST_BYTES,
    rounds::{SoakOptions, soak},
    totals::{Origin, SoakTotals, WrongFetch},
};
use crate::{
    case::Failure,
    device::{
        child::{Child, Inherit, Link, Role, Watched, interrupted},
        driver::{DeviceInfo, Driver, OpenError},
        isolated::Settings,
        judge::Oracle,
    },
    model::Profile,
};
use indicatif::HumanBytes;
use serde::{Deserialize, Serialize};
use std::{
    mem,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

const UPDATE_INTERVAL: Duration = Duration::from_millis(200);
/// One call may wait for a whole pass, so it gets this many times the usual timeout.
const PATIENCE: u32 = 6;

/// Opens a device and soaks it.
#[derive(Serialize, Deserialize)]
pub struct Soaker {
    pub settings: Settings,
    pub time: Duration,
    /// Without it, half of what is free.
    pub memory: Option<usize>,
    pub seed: u64,
}

impl Role for Soaker {
    type After = ();
    /// The one order is to end after this pass.
    type Order = ();
    type Reply = Result<Update, OpenError>;
}

#[derive(Serialize, Deserialize)]
pub struct SoakRun {
    pub info: DeviceInfo,
    pub oracle: Oracle,
    pub options: SoakOptions,
    pub totals: SoakTotals,
}

#[derive(Serialize, Deserialize)]
pub struct Update {
    run: SoakRun,
    /// Those kept since the last update, each with an index into `origins`.
    kept_errors: Vec<WrongFetch<usize>>,
    origins: Vec<Arc<Origin>>,
    is_last: bool,
}

impl Soaker {
    /// `progress` is called a few times a second.
    pub fn supervise(&self, mut progress: impl FnMut(&SoakRun)) -> Result<SoakRun, OpenError> {
        let (mut child, first) = Child::start(self, Inherit::Messages)?;
        let (mut run, mut told) = (first?.run, None::<Instant>);
        let unchecked = |reason| Failure::Unsupported { reason };
        run.totals.failure = Some(loop {
            if interrupted() && told.is_none() {
                child.send(());
                told = Some(Instant::now());
            }
            // The pass is a long one, and those before it have been reported.
            if told.is_some_and(|since| since.elapsed() > Duration::from_secs(1)) {
                return Ok(run);
            }
            let update = match child.watch(PATIENCE * self.settings.timeout) {
                Ok(Watched::Reply(update)) => update?,
                Ok(Watched::Nothing) => continue,
                Ok(Watched::Failed(failure)) => break failure,
                Ok(Watched::Ended(status)) => {
                    break unchecked(format!("the worker ended ({status})"));
                }
                Err(stop) => break unchecked(stop.to_string()),
            };
            let restore =
                |it: &WrongFetch<usize>| it.with_origin(update.origins[it.origin].clone());
            run.totals
                .kept_errors
                .extend(update.kept_errors.iter().map(restore));
            run.totals.kept_errors = mem::replace(&mut run, update.run).totals.kept_errors;
            if update.is_last {
                return Ok(run);
            }
            progress(&run);
        });
        Ok(run)
    }

    pub fn serve(self, link: Link<Self>) {
        let link = Arc::new(link);
        if let Err(error) = self.work(&link) {
            link.send(Err(error));
        }
    }

    fn work(&self, link: &Arc<Link<Self>>) -> Result<(), OpenError> {
        let (settings, orders) = (&self.settings, link.clone());
        let device = Driver::load(&settings.driver, &link.journal.trace)?.open(settings.device)?;
        let (info, free) = (&device.info, device.free_bytes()?);
        let memory = self.memory.unwrap_or(free / 2).max(SMALLEST_BYTES);
        if memory > free {
            let [memory, free] = [memory, free].map(|bytes| HumanBytes(bytes as u64));
            return Err(OpenError::Failed(format!(
                "the working set needs {memory}, and only {free} is free"
            )));
        }
        let oracle = Oracle::new(settings.profile, &info.environment, info.limits);
        let options = SoakOptions {
            time: self.time,
            memory,
            exact: oracle.profile == Profile::Hopper,
            seed: self.seed,
        };
        let mut sent = 0;
        let mut send = |totals: &SoakTotals, is_last| {
            let mut origins: Vec<Arc<Origin>> = Vec::new();
            let new = &totals.kept_errors[mem::replace(&mut sent, totals.kept_errors.len())..];
            let indexed = new.iter().map(|error| {
                let index = origins.iter().position(|it| Arc::ptr_eq(it, &error.origin));
                origins.extend(index.is_none().then(|| error.origin.clone()));
                error.with_origin(index.unwrap_or(origins.len() - 1))
            });
            let (kept_errors, info, totals) = (indexed.collect(), info.clone(), totals.clone());
            let run = SoakRun {
                info,
                oracle,
                options,
                totals,
            };
            link.send(Ok(Update {
                run,
                kept_errors,
                origins,
                is_last,
            }));
        };
        send(&SoakTotals::default(), false);
        let (order, mut due, mut errors) =
            (thread::spawn(move || orders.receive()), Duration::ZERO, 0);
        let totals = soak(&device, options, &mut |totals| {
            if totals.time >= due || totals.errors > errors {
                (due, errors) = (totals.time + UPDATE_INTERVAL, totals.errors);
                send(totals, false);
            }
            !order.is_finished()
        });
        send(&totals, true);
        Ok(())
    }
}
