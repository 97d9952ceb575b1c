mod pairs;
mod recipe;
mod suite;
