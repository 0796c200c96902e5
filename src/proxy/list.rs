//! The entries of the list of hosts.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::destination::{Destination, Host};
use crate::text::{BadValue, expected};

/// What `localhost` stands for.
pub const LOOPBACK: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostRule {
    host: Host,
    /// It covers the names below `host`, and not `host` itself.
    is_wildcard: bool,
    port: Option<u16>,
}

impl HostRule {
    pub fn covers(&self, Destination { host, port }: &Destination) -> bool {
        let is_meant =
            if self.is_wildcard { host.is_below(&self.host) } else { *host == self.host };
        is_meant && self.port.is_none_or(|own| own == *port)
    }

    /// The port, if this is one on the machine's own loopback. Programs do not ask a proxy for
    /// those.
    pub fn local_port(&self) -> Option<u16> {
        self.port.filter(|_| LOOPBACK.map(Host::Address).contains(&self.host))
    }
}

impl FromStr for HostRule {
    type Err = BadValue;

    fn from_str(text: &str) -> Result<Self, BadValue> {
        let text = text.trim();
        let text = text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or(text);
        let text = text.strip_suffix('/').unwrap_or(text);
        let domain = text.strip_prefix("*.");
        match Host::parse_with_port(domain.unwrap_or(text)) {
            Some((host, port)) if domain.is_none() || matches!(host, Host::Name(_)) => {
                Ok(Self { host, is_wildcard: domain.is_some(), port })
            }
            _ => Err(expected(
                "a name in ASCII or an address, with no path, such as example.org, \
                 *.example.org:443 or 10.0.0.7",
            )),
        }
    }
}

impl fmt::Display for HostRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for HostRule {
    type Error = BadValue;

    fn try_from(text: String) -> Result<Self, BadValue> {
        text.parse()
    }
}

impl From<HostRule> for String {
    fn from(rule: HostRule) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_its_host_in_any_spelling_and_no_other() {
        for (rule, covered, others) in [
            (
                "Example.org",
                "example.org:1 EXAMPLE.ORG.:443",
                "a.example.org aexample.org example.org.evil",
            ),
            ("https://example.org:443/", "example.org:443", "example.org:80"),
            ("*.example.org", "a.example.org a.b.example.org:8", "example.org aexample.org"),
            (
                "127.0.0.1:80",
                "127.0.0.1 [::ffff:127.0.0.1]",
                "localhost 2130706433 127.1 127.0.0.1:81",
            ),
            ("::1", "[::1]:80 [0:0::1]", "127.0.0.1"),
        ] {
            let rule: HostRule = rule.parse().unwrap();
            assert_eq!(rule.to_string().parse(), Ok(rule.clone()));
            for (destinations, verdict) in [(covered, true), (others, false)] {
                for text in destinations.split(' ') {
                    assert_eq!(
                        rule.covers(&Destination::parse(text, 80).unwrap()),
                        verdict,
                        "{rule} {text}"
                    );
                }
            }
        }
        for bad in [
            "",
            "*",
            "*.",
            "a.*.b",
            "*.1.2.3.4",
            "a/b",
            "a:0",
            "a:65536",
            "a b",
            "u@a",
            "-x",
            "bücher.de",
            "10.0.0.0/8",
        ] {
            assert!(bad.parse::<HostRule>().is_err(), "{bad}");
        }
    }
}
