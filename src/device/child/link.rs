//! The messages between a supervisor and its child, over a socket.

use super::{journal::Pages, stop::Stop};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    io::{Read, Write},
    marker::PhantomData,
    os::unix::net::UnixStream,
    sync::{Arc, Mutex, PoisonError},
};

/// A job for a child, with the messages that belong to it. The value is what the child starts from.
pub trait Role: Serialize + DeserializeOwned {
    /// The role that the child must have had before, or `()` for a new child.
    type After;
    type Order: Serialize + DeserializeOwned;
    type Reply: Serialize + DeserializeOwned;
}

#[derive(Serialize, Deserialize)]
pub enum NoOrder {}

/// A child's end of the socket. Any thread may send, and one receives.
pub struct Link<R> {
    pub(super) socket: Arc<Socket>,
    pub journal: &'static Pages,
    pub(super) role: PhantomData<fn(R)>,
}

impl<R: Role> Link<R> {
    pub fn send(&self, reply: R::Reply) {
        self.socket.send(&Ok::<_, Stop>(reply));
    }

    /// Gives nothing once the supervisor is gone.
    pub fn receive(&self) -> Option<R::Order> {
        self.socket.receive()
    }
}

/// The lock is held while sending.
pub(super) struct Socket(UnixStream, Mutex<()>);

impl Socket {
    pub fn new(stream: UnixStream) -> Arc<Self> {
        Arc::new(Self(stream, Mutex::default()))
    }

    pub fn framed(message: &impl Serialize) -> Vec<u8> {
        let bytes = postcard::to_stdvec(message).expect("messages hold only plain data");
        [&bytes.len().to_le_bytes(), &bytes[..]].concat()
    }

    pub fn send(&self, message: &impl Serialize) {
        self.send_framed(&Self::framed(message));
    }

    /// A peer that is gone shows when receiving, so a failure here can be dropped.
    pub fn send_framed(&self, bytes: &[u8]) {
        let _turn = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = (&self.0).write_all(bytes);
    }

    pub fn receive_bytes(&self) -> Option<Vec<u8>> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        (&self.0).read_exact(&mut length).ok()?;
        let mut message = (&self.0).take(u64::from_le_bytes(length));
        message.read_to_end(&mut bytes).ok()?;
        (message.limit() == 0).then_some(bytes)
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        let message = postcard::from_bytes(&self.receive_bytes()?);
        Some(message.expect("both ends have the same role"))
    }
}
