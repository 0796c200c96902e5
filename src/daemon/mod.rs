//! The daemon: its protocol, server and client, a task for each session, and its helper processes.

pub mod access;
pub mod client;
pub mod confinement;
mod connection;
pub mod keeper;
mod listener;
pub mod protocol;
mod registry;
pub mod server;
mod session;
pub mod wire;
pub mod worker;
