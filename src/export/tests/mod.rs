mod programs;
mod reports;
