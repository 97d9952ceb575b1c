//! The messages between a supervisor and its child, over a socket.

use super::{Known, Outcome, Plan, Settings, Stats, Trials, libfuzzer::Feeding};
use crate::{
    case::{Case, Compile, Observation},
    driver::{DeviceInfo, OpenError},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    io::{self, Read, Write},
    ops::Range,
    os::unix::net::UnixStream,
    sync::{Arc, Mutex, PoisonError},
};

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// First and last. The answer is [`Report::Counted`].
    Count(Settings),
    /// First and last: return to libFuzzer's own loop.
    LibFuzz(Feeding),
    /// First, and followed only by [`Order::Compile`]. The answer is [`Report::Opened`].
    OpenToCompile(Settings),
    /// Otherwise always first. The answer is [`Report::Opened`].
    Open(Settings),
    /// With a recording to compare against, if any. The answer is [`Report::Outcome`].
    Run(Box<Case>, Trials, Option<Observation>),
    /// Load this PTX and drop it. The answer is [`Report::Finished`].
    Compile(String, Compile),
    /// Run a campaign, until [`Report::Finished`].
    Fuzz(Plan, Vec<Known>),
    /// The answer to a suspect.
    GoOn(Vec<Known>),
    /// End the campaign.
    Finish,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Counted(Result<u32, OpenError>),
    Opened(Result<Box<DeviceInfo>, OpenError>),
    Outcome(Box<Outcome>),
    /// What was counted since the last such report.
    Progress(Box<Stats>),
    Suspect(Box<Suspect>),
    Finished,
    Panicked(String),
}

/// A case that failed in a campaign.
#[derive(Serialize, Deserialize)]
pub struct Suspect {
    pub case: Case,
    pub outcome: Outcome,
    /// The journal's numbers for its batch, and its own place in that.
    pub batch: Range<u64>,
    pub position: usize,
    /// False if the batch failed as a whole, so that `case` is only a guess.
    pub certain: bool,
}

/// One end of the socket. Any thread may send, and one receives.
#[derive(Clone)]
pub struct Link {
    socket: Arc<UnixStream>,
    sending: Arc<Mutex<()>>,
}

impl Link {
    pub fn new(socket: UnixStream) -> Self {
        Self {
            socket: Arc::new(socket),
            sending: Arc::default(),
        }
    }

    /// A peer that is gone shows as the end of [`Self::receive`], so a failure here can be dropped.
    pub fn send(&self, message: &impl Serialize) {
        let bytes = postcard::to_stdvec(message).expect("messages hold only plain data");
        let _turn = self.sending.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = (&*self.socket).write_all(&[&bytes.len().to_le_bytes(), &bytes[..]].concat());
    }

    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        (&*self.socket).read_exact(&mut length)?;
        (&*self.socket)
            .take(u64::from_le_bytes(length))
            .read_to_end(&mut bytes)?;
        postcard::from_bytes(&bytes).map_err(io::Error::other)
    }
}
