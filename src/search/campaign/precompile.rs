//! Compiles kernels ahead of need, on several threads of another process.
//!
//! Nothing depends on it: where it gives nothing, the worker compiles by itself. So a crash of the
//! compiler happens again in a call that the journal names.

use crate::{
    case::Compile,
    device::{
        child::{Child, Inherit, Link, POLL, Role, UNPOISONED, Watched, resident_bytes},
        driver::{Driver, Trace},
        isolated::Settings,
        lower::Kept,
    },
};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use lru::LruCache;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::{
    num::NonZero,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

/// Enough for the plain kernels and the shaped ones that are on their way.
const MOST_REMEMBERED: NonZero<usize> = NonZero::new(2048).unwrap();
/// The rest of the cores generate and judge.
const MOST_THREADS: usize = 10;
/// A process that finishes no kernel in this time is ended.
const PATIENCE: Duration = Duration::from_secs(20);
/// How many processes may die before the worker is left to itself.
const MOST_DEATHS: u32 = 8;

/// Set when a kernel's turn is over, with its cubin if there is one.
type Compiled = Arc<OnceLock<Option<Arc<[u8]>>>>;

/// Dropping it ends the wait.
struct Request(Kept, Compiled);

impl Drop for Request {
    fn drop(&mut self) {
        let _ = self.1.set(None);
    }
}

/// The kernels that a batch needs.
#[derive(Default)]
pub struct Expected(FxHashMap<Kept, Compiled>);

pub struct Precompiler {
    seen: Mutex<LruCache<Kept, Compiled, FxBuildHasher>>,
    waiting: Sender<Request>,
    process: Arc<Process>,
}

#[derive(Default)]
struct Process {
    /// 0 while there is none.
    id: AtomicU32,
    is_paused: AtomicBool,
}

impl Precompiler {
    pub fn start(settings: Settings) -> Self {
        let (waiting, requests) = unbounded();
        let process = Arc::new(Process::default());
        let fed = process.clone();
        thread::spawn(move || {
            let mut deaths = 0;
            while deaths < MOST_DEATHS && fed.feed(&settings, &requests).is_some() {
                fed.id.store(0, Relaxed);
                deaths += u32::from(!fed.is_paused.load(Relaxed));
                while fed.is_paused.load(Relaxed) {
                    drop(requests.recv_timeout(POLL));
                }
            }
            fed.id.store(0, Relaxed);
            requests.iter().for_each(drop);
        });
        Self {
            seen: Mutex::new(LruCache::with_hasher(MOST_REMEMBERED, FxBuildHasher)),
            waiting,
            process,
        }
    }

    /// A pause ends the process, which leaves its memory to the one that looks into a failure.
    pub fn set_paused(&self, is_paused: bool) {
        self.process.is_paused.store(is_paused, Relaxed);
    }

    pub fn resident_bytes(&self) -> u64 {
        resident_bytes(self.process.id.load(Relaxed))
    }

    /// Has the modules compiled, unless they were lately.
    pub fn expect(&self, modules: impl Iterator<Item = Kept>) -> Expected {
        let mut expected = FxHashMap::default();
        for module in modules {
            expected.entry(module).or_insert_with_key(|module| {
                let request = || {
                    let compiled = Compiled::default();
                    let _ = self.waiting.send(Request(module.clone(), compiled.clone()));
                    compiled
                };
                let mut seen = self.seen.lock().expect(UNPOISONED);
                seen.get_or_insert_ref(module, request).clone()
            });
        }
        Expected(expected)
    }
}

impl Expected {
    /// Waits until all have had their turn.
    pub fn cubins(self) -> impl Iterator<Item = (Kept, Arc<[u8]>)> {
        let compiled = self.0.into_iter();
        compiled.filter_map(|(module, compiled)| Some((module, compiled.wait().clone()?)))
    }
}

impl Process {
    /// Starts it and keeps it busy until it dies or is paused. Gives nothing if it is not to be
    /// started again.
    fn feed(&self, settings: &Settings, requests: &Receiver<Request>) -> Option<()> {
        let (mut child, _) = Child::start(&Compiler(settings.clone()), Inherit::Nothing).ok()?;
        self.id.store(child.id(), Relaxed);
        let (mut running, mut numbers) = (FxHashMap::<u64, Request>::default(), 0..);
        let mut progress = Instant::now();
        // What is running is finished first, so that no kernel is left half written in the cache.
        while !(self.is_paused.load(Relaxed) && running.is_empty()) {
            // More would delay a pause, and fewer leave a thread idle between replies.
            if running.len() < 2 * MOST_THREADS && !self.is_paused.load(Relaxed) {
                let wait = if running.is_empty() {
                    POLL
                } else {
                    Duration::ZERO
                };
                match requests.recv_timeout(wait) {
                    Ok(request) => {
                        let (number, (ptx, compile)) = (numbers.next()?, request.0.source()?);
                        child.send((number, ptx, compile));
                        running.insert(number, request);
                        progress = Instant::now();
                        continue;
                    }
                    Err(RecvTimeoutError::Timeout) if running.is_empty() => continue,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return None,
                }
            }
            match child.watch(settings.timeout).ok()? {
                Watched::Reply(Some((number, cubin))) => {
                    let _ = running.remove(&number)?.1.set(cubin.map(Arc::from));
                    progress = Instant::now();
                }
                Watched::Nothing | Watched::Reply(None) if progress.elapsed() < PATIENCE => {}
                _ => break,
            }
        }
        Some(())
    }
}

/// Lowers the priority of this thread and of those that it starts. Compiling, generating and judging
/// can together want every core, and the thread that calls the driver must never wait for one.
pub fn make_way() {
    let _ = rustix::process::nice(5);
}

/// It only compiles, and so needs none of a runner's buffers. Its first reply is empty.
#[derive(Serialize, Deserialize)]
pub struct Compiler(Settings);

impl Role for Compiler {
    type After = ();
    type Order = (u64, String, Compile);
    type Reply = Option<(u64, Option<Vec<u8>>)>;
}

impl Compiler {
    pub fn serve(self, link: Link<Self>) -> Option<()> {
        let open = || {
            let driver = Driver::load(&self.0.driver, Trace::unwatched()).ok()?;
            driver.open(self.0.device).ok()
        };
        make_way();
        open()?;
        link.send(None);
        let (orders, queue) = unbounded::<<Self as Role>::Order>();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            for _ in 0..cores.min(MOST_THREADS) {
                scope.spawn(|| {
                    let device = open();
                    for (number, ptx, compile) in &queue {
                        let cubin = (device.as_ref()).and_then(|it| it.compile(ptx, &compile).ok());
                        link.send(Some((number, cubin.flatten())));
                    }
                });
            }
            while link
                .receive()
                .is_some_and(|order| orders.send(order).is_ok())
            {}
            drop(orders);
        });
        Some(())
    }
}
