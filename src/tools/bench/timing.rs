//! Timing a piece of work.

use std::{
    error::Error,
    time::{Duration, Instant},
};

pub type Measured<T> = Result<T, Box<dyn Error>>;

/// Calls `work` for a while, and returns the units of work that it did a second.
pub fn rate<E>(time: Duration, mut work: impl FnMut() -> Result<usize, E>) -> Result<f64, E> {
    work()?;
    let (start, mut done) = (Instant::now(), 0);
    while start.elapsed() < time {
        done += work()?;
    }
    Ok(done as f64 / start.elapsed().as_secs_f64())
}
