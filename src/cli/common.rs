//! The flags that every command takes, and opening the device that they name.

use crate::{
    case::Named,
    device::{
        driver::{DriverName, OpenError},
        isolated::{Isolated, Settings},
    },
    model::Profile,
    random,
    status::Status,
};
use std::{
    str::FromStr,
    time::{Duration, SystemTime},
};

/// An error is printed, and means that something could not be checked.
pub type Done = Result<Status, Box<dyn std::error::Error>>;

pub fn status_of(done: Done) -> Status {
    let done = done.and_then(|status| Ok(super::output::check().map(|()| status)?));
    done.unwrap_or_else(|error| {
        note!("texfuzz: {error}");
        Status::CouldNotCheck
    })
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// cuda, sim, sim:FAULT, or the path of a driver library [default: the installed driver]
    #[arg(long, global = true, env = "TEXFUZZ_DRIVER")]
    pub driver: Option<DriverName>,
    /// The device's number, or `all` for fuzz and soak
    #[arg(
        long,
        global = true,
        env = "TEXFUZZ_DEVICE",
        default_value = "0",
        value_name = "N"
    )]
    pub device: Devices,
    /// hopper, hopper-first or documented [default: hopper on compute capability 9.0, else hopper-first]
    #[arg(long, global = true, env = "TEXFUZZ_PROFILE", value_parser = profile)]
    pub profile: Option<Profile>,
    /// Seconds before a driver call counts as hung
    #[arg(long, global = true, env = "TEXFUZZ_TIMEOUT", default_value = "10", value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Duration,
    /// Stop after this many ruined contexts, crashes and hangs [default: 64; no limit on the simulator]
    #[arg(
        long,
        global = true,
        env = "TEXFUZZ_MAX_DEVICE_FAULTS",
        value_name = "N"
    )]
    pub max_device_faults: Option<u32>,
    /// Print results as JSON, one object a line
    #[arg(long, global = true, env = "TEXFUZZ_JSON", value_parser = clap::builder::FalseyValueParser::new())]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Devices {
    One(u32),
    All,
}

impl FromStr for Devices {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            all if all.eq_ignore_ascii_case("all") => Ok(Self::All),
            number => number
                .parse()
                .map(Self::One)
                .map_err(|_| "expected a device's number, or all"),
        }
    }
}

fn profile(text: &str) -> Result<Profile, &'static str> {
    Profile::from_name(text).ok_or("expected hopper, hopper-first or documented")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    const A_CENTURY: f64 = 3.2e9;
    let seconds = text
        .trim()
        .parse()
        .ok()
        .filter(|&seconds: &f64| seconds > 0.0 && seconds < A_CENTURY);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds above 0")
}

pub fn fresh_seed() -> u64 {
    random::digest(format!("{:?} {}", SystemTime::now(), std::process::id()).as_bytes()) >> 32
}

impl Common {
    pub fn settings(&self, device: u32) -> Settings {
        Settings {
            driver: self.driver.clone().unwrap_or(DriverName::Cuda),
            device,
            profile: self.profile,
            timeout: self.timeout,
            max_device_faults: self.max_device_faults,
        }
    }

    /// The one device that a command works on.
    pub fn ordinal(&self) -> Result<u32, OpenError> {
        match self.device {
            Devices::One(ordinal) => Ok(ordinal),
            Devices::All => Err(OpenError::Failed(
                "--device all is for fuzz and soak; give a device's number".into(),
            )),
        }
    }

    /// Opens the device, or gives nothing if no driver was named and none is installed.
    pub fn open_if_installed(&self) -> Result<Option<Isolated>, OpenError> {
        match Isolated::open(self.settings(self.ordinal()?)) {
            Err(OpenError::NotInstalled) if self.driver.is_none() => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn open(&self) -> Result<Isolated, OpenError> {
        Isolated::open(self.settings(self.ordinal()?)).map_err(with_advice)
    }

    /// The driver to fuzz, with its device count. Without any installed it is the simulator, unless
    /// the run `is_gate`: one whose result a baseline or a CI system takes for a GPU's.
    pub fn for_fuzzing(&self, is_gate: bool) -> Result<(Self, u32), OpenError> {
        match Isolated::device_count(&self.settings(0)) {
            Err(OpenError::NotInstalled) if self.driver.is_none() && !is_gate => {
                note!(
                    "No CUDA driver is installed, so this run fuzzes the simulator. It tests texfuzz, not a GPU."
                );
                Self {
                    driver: Some(DriverName::Sim(String::new())),
                    ..self.clone()
                }
                .for_fuzzing(is_gate)
            }
            count => Ok((self.clone(), count.map_err(with_advice)?)),
        }
    }
}

pub fn with_advice(error: OpenError) -> OpenError {
    match error {
        OpenError::NotInstalled => OpenError::Failed(format!(
            "{error}. Use --driver sim for the simulator, or `replay --recorded` to judge stored results"
        )),
        other => other,
    }
}
