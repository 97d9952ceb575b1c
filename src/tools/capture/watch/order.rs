//! Uploads that may still be running, and the streams and events that are known to come after them.
//!
//! Whatever might order an upload counts as doing so, since only a missing order is reported.

use super::memory::{Place, Rows};
use crate::{
    device::cuda::abi::CU_STREAM_NON_BLOCKING,
    tools::capture::journal::{Call, LEGACY_STREAM},
};
use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

const MOST_UPLOADS: usize = 64;

pub struct Upload {
    pub call: String,
    pub stream: u64,
    place: Place,
    rows: Rows,
    /// The streams whose next work comes after it.
    streams: HashSet<u64>,
    events: HashSet<u64>,
    /// Whether a kernel or a copy follows it, which could tell the host through a flag in memory.
    pub may_have_signalled: bool,
}

#[derive(Default)]
pub struct Order {
    uploads: Vec<Upload>,
    /// The number of each stream in the order of creation, and whether it is non-blocking.
    streams: HashMap<u64, (usize, bool)>,
    streams_made: usize,
    /// The events that were recorded by a call in the journal.
    events: HashSet<u64>,
}

impl Order {
    pub fn stream_made(&mut self, stream: u64, flags: u32) {
        self.streams_made += 1;
        self.streams.insert(
            stream,
            (self.streams_made, flags & CU_STREAM_NON_BLOCKING != 0),
        );
        // The handle may be that of a destroyed stream, whose work the driver may have waited for.
        self.uploads.retain(|it| !it.streams.contains(&stream));
    }

    pub fn name(&self, stream: u64) -> String {
        match self.streams.get(&stream) {
            Some((number, _)) => format!("stream {number}"),
            None if stream == LEGACY_STREAM => "the default stream".into(),
            None => "a thread's default stream".into(),
        }
    }

    /// Work in the legacy stream waits for every blocking stream, and theirs waits for it.
    pub fn enqueue(&mut self, stream: u64) {
        let blocks = |stream: &u64| !self.streams.get(stream).is_some_and(|it| it.1);
        for upload in &mut self.uploads {
            let waits = match stream {
                LEGACY_STREAM => upload.streams.iter().any(blocks),
                _ => blocks(&stream) && upload.streams.contains(&LEGACY_STREAM),
            };
            if waits {
                upload.streams.insert(stream);
            }
        }
    }

    /// For work whose end the host or another kernel could see in memory.
    pub fn may_signal(&mut self, stream: u64) {
        let earlier = self
            .uploads
            .iter_mut()
            .filter(|it| it.streams.contains(&stream));
        earlier.for_each(|upload| upload.may_have_signalled = true);
    }

    pub fn upload(&mut self, call: &Call, place: Place, rows: Rows) {
        let is_same = |it: &Upload| {
            Rc::ptr_eq(&it.place.memory, &place.memory)
                && (it.rows, it.stream) == (rows, call.stream)
        };
        self.uploads.retain(|it| !is_same(it));
        if self.uploads.len() == MOST_UPLOADS {
            self.uploads.remove(0);
        }
        self.uploads.push(Upload {
            call: call.name.into(),
            stream: call.stream,
            place,
            rows,
            streams: [call.stream].into(),
            events: HashSet::new(),
            may_have_signalled: false,
        });
    }

    pub fn record(&mut self, event: u64, stream: u64) {
        self.events.insert(event);
        self.enqueue(stream);
        for upload in &mut self.uploads {
            match upload.streams.contains(&stream) {
                true => upload.events.insert(event),
                false => upload.events.remove(&event),
            };
        }
    }

    pub fn wait(&mut self, stream: u64, event: u64) {
        self.enqueue(stream);
        let is_foreign = !self.events.contains(&event);
        let awaited = self
            .uploads
            .iter_mut()
            .filter(|it| is_foreign || it.events.contains(&event));
        awaited.for_each(|upload| upload.streams.extend([stream]));
    }

    pub fn stream_done(&mut self, stream: u64) {
        self.enqueue(stream);
        self.uploads.retain(|it| !it.streams.contains(&stream));
    }

    pub fn event_done(&mut self, event: u64) {
        let is_foreign = !self.events.contains(&event);
        self.uploads
            .retain(|it| !is_foreign && !it.events.contains(&event));
    }

    pub fn all_done(&mut self) {
        self.uploads.clear();
    }

    /// An upload of all of a texture's first level that a launch in this stream may overtake. A
    /// kernel may well keep away from a part that is being written.
    pub fn racing(&self, stream: u64, place: &Place, bytes: usize) -> Option<&Upload> {
        let first = place
            .layout()
            .map_or(place.offset, |it| it.level_start(place.level));
        self.uploads.iter().find(|upload| {
            let span = upload.rows.span();
            Rc::ptr_eq(&upload.place.memory, &place.memory)
                && !upload.streams.contains(&stream)
                && span.start <= first
                && span.end >= first + bytes
                && upload.rows.bytes() >= bytes
        })
    }
}
