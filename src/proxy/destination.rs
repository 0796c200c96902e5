//! A host and a port, in one spelling.

use std::fmt;
use std::net::IpAddr;

const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    /// In lower case, with no final dot, and with nothing that a shell or a header would act on.
    Name(String),
    Address(IpAddr),
}

impl Host {
    pub fn parse(text: &str) -> Option<Self> {
        let bracketed = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
        let text = bracketed.or(text.strip_suffix('.')).unwrap_or(text);
        if let Ok(address) = text.parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let is_name =
            bracketed.is_none() && text.len() <= LONGEST_NAME && text.split('.').all(is_label);
        is_name.then(|| Self::Name(text.to_ascii_lowercase()))
    }

    /// Parses `HOST` or `HOST:PORT`.
    pub fn parse_with_port(text: &str) -> Option<(Self, Option<u16>)> {
        if let Some(host) = Self::parse(text) {
            return Some((host, None));
        }
        let (host, port) = text.rsplit_once(':')?;
        let port = port.parse().ok().filter(|number| *number > 0 && !port.starts_with('+'))?;
        Some((Self::parse(host)?, Some(port)))
    }

    /// Whether it is a name below `domain`.
    pub fn is_below(&self, domain: &Self) -> bool {
        let (Self::Name(name), Self::Name(domain)) = (self, domain) else { return false };
        name.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
    }
}

fn is_label(label: &str) -> bool {
    let is_plain = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    is_plain && !label.is_empty() && !label.starts_with('-')
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub host: Host,
    pub port: u16,
}

impl Destination {
    pub fn parse(text: &str, usual_port: u16) -> Option<Self> {
        Host::parse_with_port(text)
            .map(|(host, port)| Self { host, port: port.unwrap_or(usual_port) })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
