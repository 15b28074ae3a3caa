//! Real instructions and the memory model.

mod encodings;
mod memory_model;
mod support;
