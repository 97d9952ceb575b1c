//! Turns a case and its results into something that a person can act on: the cause of a wrong value
//! for a program's author, and a C program with a report for the vendor.
//!
//! It may use `case`, `model`, `device` and `search`.

pub mod diagnose;
pub mod export;
