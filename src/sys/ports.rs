//! Whether a process listens on a TCP port.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::time::Duration;

pub use super::os::ports::is_listening;

/// Whether anything on this machine accepts a connection there. The server sees that connection, so
/// this is only for where processes cannot be inspected.
pub fn accepts_locally(port: u16) -> bool {
    const TIMEOUT: Duration = Duration::from_millis(100);
    let addresses = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()];
    addresses
        .into_iter()
        .any(|address| TcpStream::connect_timeout(&(address, port).into(), TIMEOUT).is_ok())
}
