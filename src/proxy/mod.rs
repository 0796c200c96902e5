//! A sandbox's only way out: a proxy for HTTP, CONNECT and SOCKS5 that keeps to a list of hosts.

mod address;
mod client;
pub mod destination;
mod list;
pub mod relay;
pub mod request;
mod server;
mod upstream;

pub use self::list::HostRule;
pub use self::server::Proxy;
pub use self::upstream::Upstream;
