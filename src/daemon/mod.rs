//! The daemon: its server, a thread for each connection and session, and its helper processes.

pub mod access;
mod connection;
mod error;
mod final_directory;
pub mod keeper;
pub mod listener;
pub mod policy;
mod registry;
pub mod server;
mod session;
mod session_error;
pub mod several;
mod shared;
mod threads;
pub mod worker;

pub use self::session::no_news;
pub use self::session_error::SessionError;
