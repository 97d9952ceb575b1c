mod programs;
mod reports;
mod runtime;
